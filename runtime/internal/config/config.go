// Package config reads the runtime's configuration: the contexts, and the
// sandbox that each one runs in.
//
// [Find] says which file applies, [Parse] reads it, and [Default] stands in
// where there is none. Nothing here checks that a configured path exists.
// The keys are described in docs/config.md.
package config

import "net/netip"

// A Config is a file's content, with defaults applied and paths made absolute.
type Config struct {
	// Path is the file, or empty for [Default].
	Path string
	// Contexts are the usable ones, in the file's order.
	Contexts []Context
	// Skipped are the contexts that are disabled or meant for another backend.
	Skipped []Skipped
	// Release overrides where images come from. Either field may be empty.
	Release Release
}

// A Release is a source of signed images.
type Release struct {
	// URL is an http or https address, or an absolute directory.
	URL string
	// Key is the path of the public key.
	Key string
}

// Skipped is a context that the runtime leaves alone.
type Skipped struct {
	Name string
	// Reason completes "context NAME is skipped: ".
	Reason string
}

// A Context is a project and its sandbox.
type Context struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Directory is the host directory that the guest sees as /workspace.
	Directory             string      `json:"directory"`
	AdditionalDirectories []Directory `json:"additional_directories,omitempty"`
	Sandbox               Sandbox     `json:"sandbox"`
	// Notes tell the user of keys that were accepted but have no effect.
	Notes []string `json:"-"`
}

// A Directory is a further host directory, which the guest sees as /mnt/Name.
type Directory struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only,omitempty"`
}

// A Sandbox describes a guest. Its JSON holds every setting and no position,
// so it changes only when the guest should.
type Sandbox struct {
	// Backend is "hcs", "qemu", or empty for the host's usual engine.
	Backend string `json:"backend,omitempty"`
	// BaseImage is the VHDX to boot, or empty for the release's. With
	// ComputerUse it is already x-gui.vhdx where the file says x.vhdx.
	BaseImage string `json:"base_image,omitempty"`
	Kernel    Kernel `json:"kernel,omitempty"`
	MemoryMB  int    `json:"memory_mb"`
	CPUs      int    `json:"cpus"`
	// DiskSize is the size of each persistent volume, in bytes.
	DiskSize int64 `json:"disk_size"`
	// RootSize is how many bytes the root can take in writes.
	RootSize int64 `json:"root_size"`
	// PersistentPaths are clean, absolute, distinct guest paths, sorted so that
	// each follows any that holds it.
	PersistentPaths []string `json:"persistent_paths,omitempty"`
	// Provision is a shell script with Unix line ends, or empty.
	Provision   string   `json:"provision,omitempty"`
	ComputerUse bool     `json:"computer_use,omitempty"`
	Desktop     Desktop  `json:"desktop"`
	Network     Network  `json:"network"`
	Ports       []Port   `json:"ports,omitempty"`
	Secrets     []Secret `json:"secrets,omitempty"`
}

// Kernel says whose kernel boots. The empty value means the host's where the
// engine has one, and else the release's.
type Kernel string

// The kernels that a config can ask for.
const (
	HostKernel    Kernel = "host"
	ReleaseKernel Kernel = "release"
)

// Desktop is the size of the guest's screen, in pixels.
type Desktop struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Network is what a guest may reach.
type Network struct {
	// Mode is "public", "allowlist" or "none".
	Mode string `json:"mode"`
	// Allow holds hosts, wildcards and ranges, each perhaps with a port.
	// Every one has passed the network policy's parser.
	Allow []string `json:"allow,omitempty"`
	// HostPorts are the host's loopback ports that the guest can reach.
	HostPorts []uint16 `json:"host_ports,omitempty"`
	// Subnet is the guest's IPv4 network, or the zero value for the default.
	Subnet netip.Prefix `json:"subnet,omitzero"`
	// CACertificates are the paths of PEM files that the guest trusts.
	CACertificates []string `json:"ca_certificates,omitempty"`
}

// A Port forwards a port on the host's loopback to one in the guest.
type Port struct {
	Host  uint16 `json:"host"`
	Guest uint16 `json:"guest"`
}

// A Secret is a host environment variable that only requests to Hosts carry.
type Secret struct {
	Env   string   `json:"env"`
	Hosts []string `json:"hosts"`
}
