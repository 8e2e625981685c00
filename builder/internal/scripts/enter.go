//go:build linux && amd64

package scripts

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/builder/internal/fakeroot"
	"github.com/hatchery/hatchery/internal/loopback"
)

const hostname = "hatchery"

// isMountPoint reports whether what is below path is the session's own, and no
// part of the tree.
func isMountPoint(path string) bool { return path == "/dev" || path == "/proc" }

func (h *helper) enter(r enterRequest) (err error) {
	// The kernel stamps files from a clock that lags a little.
	h.epoch, h.began = r.Epoch, time.Now().Add(-time.Second)
	if h.files, err = fakeroot.New(r.FakeIDs); err != nil {
		return err
	}
	for _, step := range []struct {
		purpose string
		do      func() error
	}{
		{"keep the host's descriptors out", func() error { return unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) }},
		{"mount the root", func() error { return mountRoot(r.Root) }},
		{"mount /proc", mountProc},
		{"mount /dev", mountDev},
		{"leave the host's root", leaveHost},
		{"set the host name", func() error { return unix.Sethostname([]byte(hostname)) }},
		{"start the loopback interface", loopback.Raise},
		{"listen to system calls", h.tryListener},
	} {
		if err := step.do(); err != nil {
			return fmt.Errorf("cannot %s in a user namespace: %w", step.purpose, err)
		}
	}
	return nil
}

func mountRoot(root string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount(root, root, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return os.Chdir(root)
}

func mountNew(kind, dir string, flags uintptr, options string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return unix.Mount(kind, dir, kind, flags|unix.MS_NOSUID, options)
}

// mountProc makes it read-only, or root's scripts could set the host's sysctls.
func mountProc() error {
	var host unix.Statfs_t
	if err := unix.Statfs("/proc", &host); err != nil {
		return err
	}
	// The kernel insists on the host's choice of access times.
	flags := uintptr(host.Flags) & (unix.MS_NOATIME | unix.MS_NODIRATIME)
	if host.Flags&(unix.ST_NOATIME|unix.ST_RELATIME) == 0 {
		flags |= unix.MS_STRICTATIME
	}
	return mountNew("proc", "proc", flags|unix.MS_RDONLY|unix.MS_NODEV|unix.MS_NOEXEC, "")
}

func mountDev() error {
	if err := mountNew("tmpfs", "dev", 0, "mode=755"); err != nil {
		return err
	}
	var errs []error
	for _, name := range []string{"full", "null", "random", "tty", "urandom", "zero"} {
		// Read-only protects the host's node from chmod and chown. It can
		// still be written to.
		node := filepath.Join("dev", name)
		errs = append(errs, os.WriteFile(node, nil, 0o666), unix.Mount("/"+node, node, "", unix.MS_BIND, ""),
			unix.MountSetattr(unix.AT_FDCWD, node, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		errs = append(errs, os.Symlink(target, filepath.Join("dev", name)))
	}
	return errors.Join(append(errs, os.Mkdir("dev/shm", 0o777|os.ModeSticky), mountNew("devpts", "dev/pts", 0, "ptmxmode=666"))...)
}

func leaveHost() error {
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return os.Chdir("/")
}

// tryListener finds out early what would otherwise fail the first program.
func (h *helper) tryListener() error {
	wait, err := h.files.Supervise(func() error { return nil })
	if err != nil {
		return err
	}
	return wait()
}
