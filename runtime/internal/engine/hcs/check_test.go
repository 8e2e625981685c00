package hcs

import (
	"errors"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/doctor"
)

func TestChecks(t *testing.T) {
	const join = "Add-LocalGroupMember -SID S-1-5-32-578 -Member S-1-5-21-7; then sign out"
	for _, c := range []struct {
		summary string
		change  func(*host)
		name    string // of the one check that does not pass
		status  doctor.Status
		fix     string
	}{
		{"ready", func(*host) {}, "", "", ""},
		{"elevated", func(h *host) { h.groups = []group{{administrators, 0xf}} }, "", "", ""},
		{"Arm", func(h *host) { h.arm, h.build = true, 1 }, "windows", doctor.Failed, "Intel or AMD"},
		{"Windows 10", func(h *host) { h.build = 19045 }, "windows", doctor.Failed, "Windows 11"},
		{"no DLL", func(h *host) { h.api = hint.Wrap(errors.New("missing"), enablePlatform) }, "api", doctor.Failed, "restart Windows"},
		{"no service", func(h *host) { h.service = errors.New("missing") }, "service", doctor.Failed, "VirtualMachinePlatform"},
		{"disabled service", func(h *host) { h.serviceDisabled = true }, "service", doctor.Failed, "Set-Service vmcompute"},
		{"plain user", func(h *host) { h.groups = []group{{"S-1-5-32-545", 7}} }, "rights", doctor.Failed, join},
		{"unelevated", func(h *host) { h.groups = []group{{administrators, 0x10}} }, "rights", doctor.Failed, join},
		{"disabled group", func(h *host) { h.groups[0].attributes = 0 }, "rights", doctor.Failed, join},
		{"deny-only group", func(h *host) { h.groups[0].attributes = 0x10 }, "rights", doctor.Failed, "elevated terminal"},
		{"a stranger's initrd", func(h *host) { h.staged = errors.New("theirs") }, "initrd", doctor.Warning, "elevated terminal"},
		{"no WSL", func(h *host) { h.kernel = "" }, "kernel", doctor.Warning, "wsl --install"},
	} {
		h := host{build: 22000, user: "S-1-5-21-7", groups: []group{{hyperVAdministrators, 7}}, kernel: `C:\kernel`}
		c.change(&h)
		var found doctor.Result
		for _, result := range h.check() {
			if result.Status != doctor.OK {
				if found.Name != "" {
					t.Errorf("%s: both %+v and %+v", c.summary, found, result)
				}
				found = result
			}
		}
		if found.Name != c.name || found.Status != c.status || !strings.Contains(found.Fix, c.fix) {
			t.Errorf("%s: got %+v", c.summary, found)
		}
	}
}
