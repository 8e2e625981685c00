package protocol

import (
	"encoding/json"
	"time"
)

// The account that commands run as, and the paths that every guest has.
const (
	User      = "claude"
	UserID    = 1000
	Workspace = "/workspace"
	// AgentPath is the agent itself, which doubles as the commands "sftp",
	// "pack" and "unpack" that the host runs for file transfers.
	AgentPath = "/run/hatchery/agent"
	// BusyboxPath is the initramfs's busybox, which serves in any image.
	BusyboxPath = "/run/hatchery/busybox"
)

// ClockTolerance is how far the guest lets its clock differ from [Request.Clock].
const ClockTolerance = time.Second

// A Request opens a stream, always from the host. Exactly one field is set.
type Request struct {
	// Root assembles the root filesystem. It comes before the requests that
	// mount, run or dial.
	Root *Root `json:"root,omitempty"`
	// Network brings up the interface. The stream then carries its frames.
	Network *Network `json:"network,omitempty"`
	// Share mounts a share. The stream carries its 9P from the reply on, so
	// the outcome of mounting is fetched with Await.
	Share *Share `json:"share,omitempty"`
	// Await replies once the share at this path is mounted, or has failed.
	Await string `json:"await,omitempty"`
	// Unmount detaches the share at this path.
	Unmount string  `json:"unmount,omitempty"`
	Volume  *Volume `json:"volume,omitempty"`
	Exec    *Exec   `json:"exec,omitempty"`
	// Dial connects to a socket in the guest. The stream then is that connection.
	Dial *Dial `json:"dial,omitempty"`
	// Clock is the host's time, which the guest adopts if it has drifted.
	Clock time.Time `json:"clock,omitzero"`
	// Shutdown ends every process, and replies once the disks are unmounted.
	Shutdown bool `json:"shutdown,omitempty"`
}

// A Reply answers a request.
type Reply struct {
	Error string `json:"error,omitempty"`
}

// Root describes the overlay that is the guest's root, by the LUNs of its disks.
type Root struct {
	Template int `json:"template"`
	// Layers lie on the template, each an Upper of an earlier boot.
	Layers []int `json:"layers,omitempty"`
	// Upper takes the writes.
	Upper int `json:"upper"`
	// Volatile says that Upper will be thrown away, and need not be synced.
	Volatile  bool    `json:"volatile,omitempty"`
	Hostname  string  `json:"hostname"`
	MachineID string  `json:"machine_id"`
	Network   Network `json:"network"`
	// Env holds NAME=VALUE for every command, beside the network's.
	Env []string `json:"env,omitempty"`
}

// A Share is a host directory, served over 9P.
type Share struct {
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// Options are the 9p mount options that suit the host's server.
	Options string `json:"options"`
}

// A Volume is a disk for one persistent path.
type Volume struct {
	Label string `json:"label"`
	Path  string `json:"path"`
	// Empty makes a new volume start with nothing, and belong to [User],
	// rather than start as a copy of what is at Path.
	Empty bool `json:"empty,omitempty"`
}

// Exec starts a command. After the reply, the stream carries frames until
// [KindExit]. If the host ends the stream first, the command is killed.
type Exec struct {
	// Args is the program and its arguments, or empty for a login shell.
	Args Strings `json:"args"`
	// Env holds NAME=VALUE pairs that add to the user's environment.
	Env Strings `json:"env,omitempty"`
	// Dir is absolute, or relative to [Workspace].
	Dir string `json:"dir,omitempty"`
	// User is a name or a number, and defaults to [User].
	User string `json:"user,omitempty"`
	// Terminal, if set, gives the command a terminal of that size for all
	// three streams.
	Terminal *Size `json:"terminal,omitempty"`
}

// Size is a terminal's, in characters.
type Size struct {
	Columns uint16 `json:"columns"`
	Rows    uint16 `json:"rows"`
}

// Dial names a socket as package net does: "tcp" or "unix", and an address.
type Dial struct {
	Network string `json:"network"`
	Address string `json:"address"`
}

// Strings travel as bytes, because JSON's own strings lose what is not UTF-8.
type Strings []string

// MarshalJSON implements [json.Marshaler].
func (s Strings) MarshalJSON() ([]byte, error) {
	raw := make([][]byte, len(s))
	for i, text := range s {
		raw[i] = []byte(text)
	}
	return json.Marshal(raw)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Strings) UnmarshalJSON(data []byte) error {
	var raw [][]byte
	err := json.Unmarshal(data, &raw)
	for _, text := range raw {
		*s = append(*s, string(text))
	}
	return err
}
