// Package hcs runs guests on Windows, through the Host Compute System API.
//
// What can be decided without Windows builds on every system: the document,
// the meaning of each error, and the verdicts of the checks. The files that
// end in _windows.go only gather facts and make the calls.
package hcs

import (
	"cmp"
	"os"

	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// owner marks our VMs among the host's.
const owner = "Hatchery"

type hcs struct{}

// New returns the engine. On other systems than Windows it can only plan.
func New() engine.Engine { return hcs{} }

func (hcs) Capabilities() engine.Capabilities {
	capabilities := engine.Capabilities{Name: "hcs", Accelerated: true, HostKernel: hostKernel()}
	if checkStaged() == nil {
		capabilities.StagedInitrd = stagedInitrd()
	}
	return capabilities
}

func stagedDir() string    { return cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`) + `\Hatchery` }
func stagedInitrd() string { return stagedDir() + `\initrd.img` }

// wslKernel is where WSL installs its kernel.
func wslKernel() string {
	return cmp.Or(os.Getenv("ProgramFiles"), `C:\Program Files`) + `\WSL\tools\kernel`
}
