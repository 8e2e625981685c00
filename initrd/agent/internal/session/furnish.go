//go:build linux

package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/account"
	"github.com/hatchery/hatchery/initrd/agent/internal/nic"
	"github.com/hatchery/hatchery/internal/loopback"
	"github.com/hatchery/hatchery/internal/protocol"
)

// furnish does what an init system would. A provision layer keeps what it
// writes, so running it on its own result must do no harm.
func furnish(root protocol.Root) error {
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"the standard directories", makeDirectories},
		{"the user " + protocol.User, account.Ensure},
		{"the host name", func() error { return setIdentity(root) }},
		{"the loopback interface", loopback.Raise},
		{"the kernel's limits", raiseLimits},
		{"the network's files", func() error { return nic.Configure("/", root.Network) }},
	} {
		if err := step.run(); err != nil {
			return fmt.Errorf("cannot set up %s: %w", step.name, err)
		}
	}
	return nil
}

func makeDirectories() error {
	runtimeDir := "/run/user/" + strconv.Itoa(protocol.UserID)
	err := errors.Join(
		os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("/proc/self/fd/0", "/dev/stdin"),
		os.Symlink("/proc/self/fd/1", "/dev/stdout"),
		os.Symlink("/proc/self/fd/2", "/dev/stderr"),
		os.MkdirAll(runtimeDir, 0o755),
		os.Chmod(runtimeDir, 0o700),
		os.Chown(runtimeDir, protocol.UserID, protocol.UserID),
	)
	for _, dir := range []string{"/tmp", "/run/lock"} {
		err = errors.Join(err, os.MkdirAll(dir, 0o755), os.Chmod(dir, fs.ModeSticky|0o777))
	}
	return err
}

func setIdentity(root protocol.Root) error {
	old, err := os.ReadFile("/etc/hosts")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	hosts := slices.Collect(strings.Lines(string(old)))
	for _, entry := range [][]string{{"127.0.1.1", root.Hostname}, {"::1", "localhost"}, {"127.0.0.1", "localhost"}} {
		if !slices.ContainsFunc(hosts, func(line string) bool {
			fields := strings.Fields(line)
			return slices.Contains(fields, entry[0]) && slices.Contains(fields, entry[1])
		}) {
			hosts = slices.Insert(hosts, 0, strings.Join(entry, "\t")+"\n")
		}
	}
	return errors.Join(
		unix.Sethostname([]byte(root.Hostname)),
		replaceFile("/etc/hosts", strings.Join(hosts, "")),
		replaceFile("/etc/hostname", root.Hostname+"\n"),
		replaceFile("/etc/machine-id", root.MachineID+"\n"),
	)
}

// replaceFile does not write through a link, which in a container's export
// often leads nowhere.
func replaceFile(path, content string) error {
	return cmp.Or(os.RemoveAll(path), os.WriteFile(path, []byte(content), 0o644))
}

// raiseLimits lifts the kernel's bare default for open files, which bundlers
// and language servers exceed. Commands inherit it.
func raiseLimits() error {
	return unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 1 << 16, Max: 1 << 19})
}
