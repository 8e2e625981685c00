//go:build linux && amd64

package scripts

import (
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/hatchery/hatchery/internal/hint"
)

func TestDenialsHaveRemedies(t *testing.T) {
	for _, c := range []struct {
		err            error
		setting, value string
		want           string
	}{
		{&denial{syscall.ENOSPC}, "user/max_user_namespaces", "0", "sysctl -w user.max_user_namespaces=16384"},
		{&denial{syscall.EPERM}, "kernel/unprivileged_userns_clone", "0", "sysctl -w kernel.unprivileged_userns_clone=1"},
		{&failure{"cannot mount", syscall.EACCES}, "kernel/apparmor_restrict_unprivileged_userns", "1", "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"},
		{&denial{syscall.EPERM}, "kernel/apparmor_restrict_unprivileged_userns", "0", "seccomp=unconfined"},
		{&failure{"cannot mount", syscall.ENOSYS}, "kernel/ostype", "Linux", "Linux 5.12 or later"},
	} {
		host := fstest.MapFS{"proc/sys/" + c.setting: {Data: []byte(c.value + "\n")}}
		if got := hint.Of(explainDenial(c.err, host)); !strings.Contains(got, c.want) {
			t.Errorf("%v with %s=%s: the remedy is %q, want %q", c.err, c.setting, c.value, got, c.want)
		}
	}
}
