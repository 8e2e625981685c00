//go:build linux && amd64

package scripts

import (
	"errors"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/hint"
)

// A denial is a failure to create the namespaces.
type denial struct{ cause error }

// Unwrap is left out: ENOSPC here is not a full disk.
func (d *denial) Error() string { return d.cause.Error() }

// restrictions are the settings by which distributions deny user namespaces.
var restrictions = []struct{ setting, denies, allows string }{
	{"user.max_user_namespaces", "0", "16384"},
	{"kernel.unprivileged_userns_clone", "0", "1"},
	// Ubuntu, since 24.04, grants the namespace and then every use of it fails.
	{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
}

// explainDenial adds the remedy to an error from setting up the namespaces.
func explainDenial(err error, host fs.FS) error {
	_, denied := errors.AsType[*denial](err)
	switch {
	case errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EINVAL):
		return hint.Wrap(err, "building needs Linux 5.12 or later; on Windows, use WSL 2")
	case !denied && !errors.Is(err, fs.ErrPermission):
		return err
	}
	for _, r := range restrictions {
		value, _ := fs.ReadFile(host, "proc/sys/"+strings.ReplaceAll(r.setting, ".", "/"))
		if strings.TrimSpace(string(value)) == r.denies {
			return hint.Wrap(err, "this system restricts user namespaces; allow them with: sudo sysctl -w %s=%s", r.setting, r.allows)
		}
	}
	return hint.Wrap(err, "build outside any chroot; a Docker container needs --security-opt with each of "+
		"seccomp=unconfined, apparmor=unconfined and systempaths=unconfined")
}
