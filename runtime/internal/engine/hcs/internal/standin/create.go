package standin

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// document is what the stand-in acts on. It is declared apart from the engine's
// types, so that a slip in those is not repeated here.
type document struct {
	Owner                             string
	ShouldTerminateOnLastHandleClosed bool
	VirtualMachine                    struct {
		StopOnReset bool
		Chipset     struct {
			LinuxKernelDirect struct{ KernelFilePath, InitRdPath, KernelCmdLine string }
		}
		ComputeTopology struct {
			Memory    struct{ SizeInMB int }
			Processor struct{ Count int }
		}
		Devices struct {
			Scsi     map[string]struct{ Attachments map[string]attachment }
			ComPorts map[string]struct{ NamedPipe string }
			HvSocket struct {
				HvSocketConfig struct{ DefaultBindSecurityDescriptor string }
			}
		}
	}
}

type attachment struct {
	Path     string
	ReadOnly bool
}

var allowsAUser = regexp.MustCompile(`^D:.*\(A;;FA;;;S-1-5-21(-\d+)+\)`)

func (s *Service) create(handle, id, text string) reply {
	var d document
	if err := errors.Join(s.Schema.Check([]byte(text)), json.Unmarshal([]byte(text), &d)); err != nil {
		return s.violate(invalidDocument, "%v", err)
	}
	machine, boot := d.VirtualMachine, d.VirtualMachine.Chipset.LinuxKernelDirect
	vm := &system{
		owner: d.Owner, runtimeID: randomGUID(), cmdline: boot.KernelCmdLine, pipe: machine.Devices.ComPorts["0"].NamedPipe,
		console: newConsole(), ended: make(chan struct{}),
		plan: engine.Plan{
			ID: id, Kernel: boot.KernelFilePath, Initrd: boot.InitRdPath,
			MemoryMB: machine.ComputeTopology.Memory.SizeInMB, CPUs: machine.ComputeTopology.Processor.Count,
		},
	}
	attachments := machine.Devices.Scsi["0"].Attachments
	for lun := range len(attachments) {
		disk := attachments[strconv.Itoa(lun)]
		vm.plan.Disks = append(vm.plan.Disks, engine.Disk{Path: disk.Path, ReadOnly: disk.ReadOnly})
	}
	switch {
	case vm.plan.MemoryMB <= 0 || vm.plan.MemoryMB%2 != 0 || vm.plan.CPUs <= 0:
		return s.violate(invalidDocument, "%d MB and %d processors", vm.plan.MemoryMB, vm.plan.CPUs)
	case !strings.HasPrefix(vm.pipe, `\\.\pipe\`):
		return s.violate(invalidDocument, "COM1 is %q, which is not a pipe", vm.pipe)
	case !allowsAUser.MatchString(machine.Devices.HvSocket.HvSocketConfig.DefaultBindSecurityDescriptor):
		return s.violate(invalidDocument, "no user may listen for the VM")
	case !d.ShouldTerminateOnLastHandleClosed || !machine.StopOnReset:
		return s.violate(invalidDocument, "the VM would outlive its last handle, or a reset")
	case s.systems[id] != nil:
		return refuse(alreadyExists, "%s exists", id)
	}
	s.systems[id], s.handles[handle] = vm, vm
	return reply{}
}

// randomGUID is unlike the VM's id, so that a caller has to ask for it.
func randomGUID() string {
	b := make([]byte, 16)
	rand.Read(b)
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
