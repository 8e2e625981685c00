package qemu

import (
	"encoding/json"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/doctor"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

func after(args []string, flag string) string { return args[slices.Index(args, flag)+1] }

func TestPathsStayText(t *testing.T) {
	const path = `/a,driver=raw,b "c" init=/bin/sh`
	args := qemu{}.arguments(engine.Plan{Kernel: path, Initrd: path, Disks: []engine.Disk{{Path: path, ReadOnly: true}}})
	var disk struct {
		Driver   string
		ReadOnly bool `json:"read-only"`
		File     struct{ Filename string }
	}
	if err := json.Unmarshal([]byte(after(args, "-blockdev")), &disk); err != nil || disk.Driver != "vhdx" || !disk.ReadOnly || disk.File.Filename != path {
		t.Errorf("the disk is %+v (%v)", disk, err)
	}
	if after(args, "-kernel") != path || strings.Contains(after(args, "-append"), "init=") {
		t.Errorf("the arguments are %q", args)
	}
}

func TestAccelerator(t *testing.T) {
	for want, q := range map[string]qemu{"kvm": {}, "tcg": {fs.ErrNotExist}} {
		args := q.arguments(engine.Plan{})
		if got := after(args, "-accel"); got != want || strings.Contains(after(args, "-append"), "mitigations=off") != (want == "tcg") {
			t.Errorf("for %s the arguments are %q", want, args)
		}
	}
}

func TestChecks(t *testing.T) {
	for _, c := range []struct {
		got    doctor.Result
		status doctor.Status
		fix    string
	}{
		{checkProgram("QEMU emulator version 10.0.2 (Debian)\nCopyright", nil), doctor.OK, ""},
		{checkProgram("QEMU emulator version 4.2.1\n", nil), doctor.Failed, "apt-get install"},
		{checkProgram("", exec.ErrNotFound), doctor.Failed, "apt-get install"},
		{checkKVM(nil), doctor.OK, ""},
		{checkKVM(fs.ErrPermission), doctor.Warning, "usermod -aG kvm"},
		{checkKVM(fs.ErrNotExist), doctor.Warning, "firmware"},
	} {
		if c.got.Status != c.status || !strings.Contains(c.got.Fix, c.fix) {
			t.Errorf("got %+v, want %s and %q", c.got, c.status, c.fix)
		}
	}
}
