package sandbox

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hatchery/hatchery/runtime/internal/blueprint"
)

// A Plan is what a boot would do.
type Plan struct {
	Context string `json:"context"`
	Engine  string `json:"engine"`
	// ID is the VM's.
	ID       string `json:"id"`
	MemoryMB int    `json:"memory_mb"`
	CPUs     int    `json:"cpus"`
	Kernel   string `json:"kernel"`
	Modules  string `json:"modules,omitempty"`
	Initrd   string `json:"initrd"`
	// Disks are in the order of their LUNs.
	Disks  []Disk  `json:"disks"`
	Shares []Share `json:"shares"`
	// Network is the mode of the network policy.
	Network string `json:"network"`
	// Steps is the work that comes first: importing, downloading, provisioning.
	Steps []string `json:"steps"`
	// Notes are about keys of the config that have no effect.
	Notes []string `json:"notes,omitempty"`
	// Document is exactly what the engine would tell the hypervisor.
	Document json.RawMessage `json:"document"`
}

// A Disk is a file that a guest boots with.
type Disk struct {
	// Role is "template", "layer", "scratch", or a volume's persistent path.
	Role     string `json:"role"`
	File     string `json:"file"`
	ReadOnly bool   `json:"read_only"`
}

// Plan says what a boot would do, and changes nothing. The engine is "hcs",
// "qemu", or "" for the context's own; each can plan on any system.
func (c *Context) Plan(ctx context.Context, engine string) (*Plan, error) {
	inputs, err := c.inputs(engine)
	if err != nil {
		return nil, err
	}
	inputs.DryRun = true
	drawn, err := blueprint.Draw(ctx, inputs)
	if err != nil {
		return nil, err
	}
	machine := drawn.Guest()
	plan := &Plan{
		Context: c.Name(), Engine: drawn.Engine, ID: machine.Plan.ID, MemoryMB: machine.Plan.MemoryMB, CPUs: machine.Plan.CPUs,
		Kernel: drawn.Images.Kernel, Modules: drawn.Images.Modules, Initrd: drawn.Images.Initrd,
		Shares: publicShares(drawn.Shares), Network: drawn.Sandbox.Network.Mode,
		Steps: []string{}, Notes: inputs.Context.Notes,
	}
	if drawn.Images.Unfetched != nil {
		plan.Steps = append(plan.Steps, "download the release: "+drawn.Images.Unfetched.Error())
	} else if drawn.Images.Template.Digest == "" {
		plan.Steps = append(plan.Steps, "import "+drawn.Images.Template.Path)
	}
	roles := []string{"template", "scratch"}
	if drawn.Layer != "" {
		roles = slices.Insert(roles, 1, "layer")
		if !c.state.HasLayer(ctx, drawn.Layer) {
			plan.Steps = append(plan.Steps, "run the provision script")
		}
	}
	for lun, role := range append(roles, drawn.Sandbox.PersistentPaths...) {
		disk := machine.Plan.Disks[lun]
		plan.Disks = append(plan.Disks, Disk{role, disk.Path, disk.ReadOnly})
	}
	plan.Document, err = inputs.Engine.Document(machine.Plan)
	return plan, err
}
