package hcs

import (
	"errors"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/hint"
)

// failures has each documented HRESULT, a word of its meaning and one of its fix.
var failures = []struct {
	status               hresult
	result, meaning, fix string
}{
	{0x80370102, "", "hypervisor", "firmware"},
	{0x80370114, "", "not available", "VirtualMachinePlatform"},
	{0x8037011B, "", "may not manage", "Hyper-V Administrators"},
	{0x8037010D, `{"ErrorMessage":"100% wrong"}`, `"100% wrong"`, "bug"},
	{0x8037010E, "", "no longer exists", "boot again"},
	{0x8037010F, "", "already exists", "runtime clean"},
	{0x80370110, "", "already stopped", "runtime logs"},
	{0x80370105, "", "wrong state", "boot again"},
	{0x80370100, "", "while it was starting", "runtime logs"},
	{0x80370106, "", "unexpectedly", "runtime logs"},
	{0x80370118, "", "in time", "Restart-Service"},
	{0x8037011E, "", "went away", "boot again"},
	{0xC0370103, "", "not finished", "boot again"},
	{0x80070005, "", "denied", "HATCHERY_HOME"},
	{0x80004005, `{"ErrorEvents":[{"EventId":1},{"EventId":3100}]}`, "more processors", "cpus"},
	{0x80004005, `{"ErrorEvents":[{"EventId":1}]}`, `"EventId":1`, "Event Viewer"},
	{0x800705AA, "", "short of memory", "memory"},
	{0x80070020, "", "another program", "stop the other"},
	{0xC03A001A, "", "sparse, compressed or encrypted", "compact /u"},
	{0x80001234, "not JSON ж", "(HRESULT 0x80001234)\nnot JSON ж", "runtime doctor"},
}

func TestFailures(t *testing.T) {
	for _, f := range failures {
		err := failure("start the VM", f.status, f.result)
		if !errors.Is(err, f.status) || !strings.HasPrefix(err.Error(), "cannot start the VM: ") ||
			!strings.Contains(err.Error(), f.meaning) || !strings.Contains(hint.Of(err), f.fix) {
			t.Errorf("%v: got %v (hint %q)", f.status, err, hint.Of(err))
		}
	}
	if err := failure("start the VM", 1, "{}"); err != nil {
		t.Errorf("S_FALSE is a success, but gave %v", err)
	}
}
