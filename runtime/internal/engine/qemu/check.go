package qemu

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"runtime"
	"strings"

	"github.com/hatchery/hatchery/runtime/internal/doctor"
)

const (
	oldestVersion = 6
	installFix    = `install QEMU: "sudo apt-get install qemu-system-x86" on Debian and Ubuntu, "sudo dnf install qemu-system-x86-core" on Fedora`
	linuxOnlyFix  = `remove "backend: qemu" from the config, to use this system's own engine`
)

var errLinuxOnly = errors.New("the qemu engine runs only on Linux")

func (q qemu) Check(ctx context.Context) []doctor.Result {
	if runtime.GOOS != "linux" {
		return []doctor.Result{doctor.Fail("qemu", errLinuxOnly.Error(), linuxOnlyFix)}
	}
	banner, err := exec.CommandContext(ctx, program, "--version").Output()
	return []doctor.Result{checkProgram(string(banner), err), checkKVM(q.noKVM)}
}

func checkProgram(banner string, err error) doctor.Result {
	if err != nil {
		return doctor.Fail("qemu", err.Error(), installFix)
	}
	banner, _, _ = strings.Cut(banner, "\n")
	var major int
	if _, err := fmt.Sscanf(banner, "QEMU emulator version %d", &major); err != nil || major < oldestVersion {
		return doctor.Fail("qemu", fmt.Sprintf("%q is not QEMU %d or later", banner, oldestVersion), installFix)
	}
	return doctor.Pass("qemu", banner)
}

func checkKVM(err error) doctor.Result {
	if err == nil {
		return doctor.Pass("kvm", kvmDevice+" can be used")
	}
	fix := `turn on virtualization in the firmware (nested virtualization, in a VM), then run "sudo modprobe kvm_intel" or "sudo modprobe kvm_amd"`
	if errors.Is(err, fs.ErrPermission) {
		fix = `run "sudo usermod -aG kvm $USER", then sign in again`
	}
	return doctor.Warn("kvm", fmt.Sprintf("guests will be emulated, which is slow: %v", err), fix)
}
