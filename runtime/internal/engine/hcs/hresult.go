package hcs

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hatchery/hatchery/internal/hint"
)

// An hresult is the status of a call. One that has failed is also an error,
// which errors.Is finds.
type hresult uint32

const (
	errExitedDuringStart hresult = 0x80370100
	errNoHypervisor      hresult = 0x80370102
	errInvalidState      hresult = 0x80370105
	errUnexpectedExit    hresult = 0x80370106
	errInvalidDocument   hresult = 0x8037010D
	errNoSuchSystem      hresult = 0x8037010E
	errIDInUse           hresult = 0x8037010F
	errAlreadyStopped    hresult = 0x80370110
	errNoService         hresult = 0x80370114
	errTimeout           hresult = 0x80370118
	errNoRights          hresult = 0x8037011B
	errDisconnected      hresult = 0x8037011E
	errPending           hresult = 0xC0370103
	errUnspecified       hresult = 0x80004005
	errFileDenied        hresult = 0x80070005
	errFileInUse         hresult = 0x80070020
	errNoResources       hresult = 0x800705AA
	errFileAttribute     hresult = 0xC03A001A
)

func (h hresult) failed() bool  { return h&0x80000000 != 0 }
func (h hresult) Error() string { return fmt.Sprintf("HRESULT 0x%08X", uint32(h)) }

// The remedies that errors and checks share.
const (
	elevated       = "in an elevated PowerShell, run: "
	enablePlatform = elevated + "dism /online /enable-feature /featurename:VirtualMachinePlatform /all; then restart Windows"
	readConsole    = `"runtime logs" shows the guest's console; try "kernel: release" in the sandbox`
	bootAgain      = "boot again; if it recurs, " + elevated + "Restart-Service vmcompute"
)

type explanation struct{ meaning, fix string }

var explanations = map[hresult]explanation{
	errNoHypervisor: {"the hypervisor is not running",
		"turn on virtualization in the firmware, or nested virtualization if this is a VM; then, " + enablePlatform},
	errNoService:         {"the Host Compute Service is not available", enablePlatform},
	errNoRights:          {"this user may not manage VMs", `join Hyper-V Administrators and sign in again; "runtime doctor" prints the command`},
	errInvalidDocument:   {"Windows refused the VM's description", `this is a bug in Hatchery: report it with the output of "runtime plan --json"`},
	errNoSuchSystem:      {"the VM no longer exists", bootAgain},
	errIDInUse:           {"a VM of this context already exists", `stop the context, or run "runtime clean"`},
	errAlreadyStopped:    {"the VM has already stopped", readConsole},
	errInvalidState:      {"the VM is in the wrong state", bootAgain},
	errExitedDuringStart: {"the VM ended while it was starting", readConsole},
	errUnexpectedExit:    {"the VM ended unexpectedly", readConsole},
	errTimeout:           {"the Host Compute Service did not answer in time", bootAgain},
	errPending:           {"the Host Compute Service has not finished", bootAgain},
	errDisconnected:      {"the Host Compute Service went away", bootAgain},
	errFileDenied:        {"access to one of the VM's files was denied", "set HATCHERY_HOME to a directory that you own, on a local NTFS volume"},
	errFileInUse:         {"another program has one of the VM's disks open", "stop the other VM, or eject the disk if it is mounted in Windows"},
	errNoResources:       {"the host is short of memory", `lower the sandbox's "memory", stop other guests, or enlarge the page file`},
	errFileAttribute: {"NTFS stores one of the VM's disks sparse, compressed or encrypted",
		`run "compact /u FILE", "cipher /d FILE" and "fsutil sparse setflag FILE 0" on it`},
}

// eventTooManyProcessors is all that tells this failure from other unspecified ones.
const eventTooManyProcessors = 3100

type errorEvent struct {
	EventID int `json:"EventId"`
}

// failure turns the status and result document of a step, such as "create the
// VM", into an error with its meaning and its remedy. It is nil on success.
func failure(step string, status hresult, result string) error {
	if !status.failed() {
		return nil
	}
	var details struct{ ErrorEvents []errorEvent }
	_ = json.Unmarshal([]byte(result), &details) // A result that is not JSON is still shown.
	why, known := explanations[status]
	switch {
	case status == errUnspecified && slices.Contains(details.ErrorEvents, errorEvent{eventTooManyProcessors}):
		why = explanation{"the VM has more processors than the host", `lower the sandbox's "cpus"`}
	case !known:
		why = explanation{"Windows reported a failure", `run "runtime doctor", and see Hyper-V-Compute and Hyper-V-Worker in Event Viewer`}
	}
	if result != "" {
		result = "\n" + result
	}
	return hint.Wrap(fmt.Errorf("cannot %s: %s (%w)%s", step, why.meaning, status, result), "%s", why.fix)
}
