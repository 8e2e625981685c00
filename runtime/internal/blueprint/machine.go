package blueprint

import (
	"strings"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// A Machine is one VM of a boot. A context that must be provisioned has two,
// one after the other.
type Machine struct {
	Plan engine.Plan
	// Root says how the plan's disks make the root.
	Root    protocol.Root
	Shares  []Share
	Volumes []store.Volume
	Desktop bool
}

// Upper is the disk that takes the root's writes. It is made anew for the machine.
func (m Machine) Upper() string { return m.Plan.Disks[m.Root.Upper].Path }

// Guest returns the machine that the user works in.
func (b Blueprint) Guest() Machine {
	m := b.bare()
	m.Shares, m.Desktop, m.Root.Volatile = b.Shares, b.Sandbox.ComputerUse, true
	if b.Layer != "" {
		m.Root.Layers = []int{m.attach(engine.Disk{Path: b.Layer, ReadOnly: true})}
	}
	m.Root.Upper = m.attach(engine.Disk{Path: b.RunFile("scratch.vhdx"), Disposable: true})
	for _, path := range b.Sandbox.PersistentPaths {
		volume := b.State().Volume(path)
		m.Volumes = append(m.Volumes, volume)
		m.attach(engine.Disk{Path: volume.File})
	}
	return m
}

// Provisioner returns the machine whose upper disk becomes the layer. It has
// no volumes and cannot write to shares, so the layer is all that it changes.
func (b Blueprint) Provisioner() Machine {
	m := b.bare()
	for _, share := range b.Shares {
		share.ReadOnly = true
		m.Shares = append(m.Shares, share)
	}
	// Until it is cleanly closed and synced, it is no layer.
	m.Root.Upper = m.attach(engine.Disk{Path: b.RunFile("layer.vhdx"), Disposable: true})
	return m
}

func (b Blueprint) bare() (m Machine) {
	state := b.State()
	m.Plan = engine.Plan{
		ID: state.VMID(), Kernel: b.Images.Kernel, Initrd: b.RunFile("initrd.img"),
		MemoryMB: b.Sandbox.MemoryMB, CPUs: b.Sandbox.CPUs,
	}
	m.Root.Hostname, m.Root.MachineID = state.Hostname(), strings.ReplaceAll(m.Plan.ID, "-", "")
	m.Root.Template = m.attach(engine.Disk{Path: b.Images.Template.Path, ReadOnly: true})
	return m
}

func (m *Machine) attach(disk engine.Disk) (lun int) {
	m.Plan.Disks = append(m.Plan.Disks, disk)
	return len(m.Plan.Disks) - 1
}
