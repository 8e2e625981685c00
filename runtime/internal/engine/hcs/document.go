package hcs

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// maxDisks is the number of LUNs that Hyper-V documents for one controller.
const maxDisks = 64

var kernelArguments = []string{
	protocol.LinkParameter + "=" + protocol.LinkVsock,
	"console=ttyS0,115200", "8250_core.nr_uarts=1", "8250_core.skip_txen_test=1",
	// COM1 drains a few hundred bytes a second, so a full log would dominate the boot.
	"loglevel=4",
	// A panic resets the machine, which StopOnReset turns into its end.
	"panic=-1",
	// The clock catches up when the host wakes from sleep.
	"hv_utils.timesync_implicit=1",
	// Free memory goes back to the host in pages of 2 MiB.
	"page_reporting.page_reporting_order=9",
}

func (hcs) Document(plan engine.Plan) (json.RawMessage, error) {
	user, err := userSID()
	if err != nil {
		return nil, fmt.Errorf("cannot identify the current user: %w", err)
	}
	return document(plan, user)
}

// document describes the plan's VM, whose sockets are open to the user of that SID.
func document(plan engine.Plan, user string) (json.RawMessage, error) {
	if len(plan.Disks) > maxDisks {
		return nil, fmt.Errorf("cannot attach %d disks: a VM takes %d", len(plan.Disks), maxDisks)
	}
	disks := map[string]attachment{}
	for lun, disk := range plan.Disks {
		disks[strconv.Itoa(lun)] = attachment{
			Type: "VirtualDisk", Path: disk.Path, ReadOnly: disk.ReadOnly,
			SupportCompressedVolumes: true, AlwaysAllowSparseFiles: true,
		}
	}
	systemAndUser := "D:P(A;;FA;;;SY)(A;;FA;;;" + user + ")"
	return json.Marshal(computeSystem{
		SchemaVersion:                     version{Major: 2, Minor: 3},
		Owner:                             owner,
		ShouldTerminateOnLastHandleClosed: true,
		VirtualMachine: virtualMachine{
			StopOnReset: true,
			Chipset: chipset{
				UseUtc:            true,
				LinuxKernelDirect: linuxKernelDirect{plan.Kernel, plan.Initrd, strings.Join(kernelArguments, " ")},
			},
			ComputeTopology: topology{
				// HCS takes memory in steps of 2 MB.
				Memory:    memory{SizeInMB: plan.MemoryMB + plan.MemoryMB%2, AllowOvercommit: true, EnableDeferredCommit: true, EnableColdDiscardHint: true},
				Processor: processor{plan.CPUs},
			},
			Devices: devices{
				Scsi:     map[string]scsi{"0": {disks}},
				ComPorts: map[string]comPort{"0": {consolePipe(plan.ID)}},
				HvSocket: hvSocket{hvSocketConfig{systemAndUser, systemAndUser}},
			},
		},
	})
}

func consolePipe(id string) string { return `\\.\pipe\hatchery-console-` + id }
