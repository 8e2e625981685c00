// Package engine is the contract between the runtime and a hypervisor.
//
// An engine turns a [Plan] into a running [VM] and hands back the guest's
// connection. Commands, shares and the network all ride that connection, so
// nothing else differs between hypervisors.
package engine

import (
	"context"
	"encoding/json"
	"io"
	"net"

	"github.com/hatchery/hatchery/runtime/internal/doctor"
)

// An Engine runs virtual machines on one hypervisor.
type Engine interface {
	// Capabilities says how the engine differs from others. It works on any OS.
	Capabilities() Capabilities

	// Check reports whether this host can run the engine. It changes nothing.
	Check(ctx context.Context) []doctor.Result

	// Document returns exactly what Start would tell the hypervisor. It works
	// on any OS, and the plan's files need not exist.
	Document(plan Plan) (json.RawMessage, error)

	// Start boots a VM and copies its serial console to console until it ends.
	// The VM outlives ctx, but never the calling process. A failed Start
	// leaves nothing behind.
	Start(ctx context.Context, plan Plan, console io.Writer) (VM, error)

	// Running returns the IDs of Hatchery's VMs that this user can see,
	// whichever process started them.
	Running(ctx context.Context) ([]string, error)

	// Stop ends the VM of that ID at once. It is no error if there is none.
	Stop(ctx context.Context, id string) error
}

// Capabilities are the facts about an engine that the runtime plans with.
type Capabilities struct {
	// Name is the engine's name in configs and flags.
	Name string
	// Accelerated is false where the guest's processor is emulated.
	Accelerated bool
	// HostKernel is the host's own kernel for guests, which needs no modules.
	// It is empty if the host has none, and the images' kernel must serve.
	HostKernel string
	// StagedInitrd is where an administrator may have put an initrd for the
	// whole machine, or empty. The file need not exist.
	StagedInitrd string
}

// A Plan describes one VM. The engine adds what is particular to it: the
// console, and the kernel arguments that name the console and the link.
type Plan struct {
	// ID is a UUID that is the same at every boot of one context, and differs
	// between contexts, stores and users.
	ID       string `json:"id"`
	Kernel   string `json:"kernel"`
	Initrd   string `json:"initrd"`
	MemoryMB int    `json:"memory_mb"`
	CPUs     int    `json:"cpus"`
	// Disks are attached to one SCSI controller. The index is the LUN.
	Disks []Disk `json:"disks"`
}

// A Disk is a VHDX file.
type Disk struct {
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// Disposable marks a disk that is thrown away after this boot, so that the
	// engine may ignore the guest's flushes.
	Disposable bool `json:"disposable,omitempty"`
}

// A VM is a running machine. Its methods are safe for concurrent use.
type VM interface {
	// Accept waits for the guest to open its connection, or to open another
	// after a cut. It fails when ctx or the VM ends. Closing the connection
	// cuts it. The peer has proved nothing yet.
	Accept(ctx context.Context) (net.Conn, error)

	// Done is closed once the VM has ended and released its files.
	Done() <-chan struct{}

	// Stop ends the VM at once and waits for Done. Every VM must be stopped,
	// also one that has ended by itself. Further calls do nothing.
	Stop() error
}
