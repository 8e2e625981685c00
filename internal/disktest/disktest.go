// Package disktest has independent programs, and the kernel, judge the disks
// that tests make.
package disktest

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/testenv"
)

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Noise returns bytes that depend only on seed, and do not compress.
func Noise(seed byte, size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

// Try runs a host program, and returns all that it printed.
func Try(t testing.TB, tool string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, tool), args...) // cleanups call this, after the test's context has ended
	cmd.Env = append(os.Environ(), "LC_ALL=C", "TZ=UTC")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Run is [Try] for a program that must succeed.
func Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	out, err := Try(t, tool, args...)
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, out)
	}
	return out
}

// Fsck fails the test if e2fsck has anything to say of a raw disk. Its status
// alone would not do: it is 0 for wrong counts.
func Fsck(t testing.TB, raw string, flags ...string) {
	t.Helper()
	out := Run(t, "e2fsck", append(flags, "-f", "-n", raw)...)
	const lines = 7 // the version, five passes and the summary
	if strings.Count(out, "\n") != lines || strings.Count(out, "\nPass ") != 5 {
		t.Fatalf("e2fsck finds fault:\n%.4000s", out)
	}
}

// Debugfs returns what one request to debugfs prints.
func Debugfs(t testing.TB, raw, request string) string {
	t.Helper()
	_, out, _ := strings.Cut(Run(t, "debugfs", "-R", request, raw), "\n") // after the version
	return out
}

// Mount has the kernel mount a raw disk, until unmount or the end of the test.
func Mount(t testing.TB, raw, options string) (dir string, unmount func()) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can mount a filesystem")
	}
	if _, err := os.Stat("/dev/loop-control"); err != nil {
		testenv.Missing(t, "loop devices")
	}
	dir = filepath.Join(t.TempDir(), "mount")
	Must(t, os.Mkdir(dir, 0o700))
	Run(t, "mount", "-t", "ext4", "-o", "loop,"+options, raw, dir)
	unmount = func() {
		t.Helper()
		if _, err := os.Stat(dir); err != nil {
			return
		}
		Run(t, "umount", dir)
		// A mount namespace that another test made meanwhile has a copy of the
		// mount, which goes only with the directory.
		Must(t, os.Remove(dir))
		for Run(t, "losetup", "--associated", raw) != "" {
			time.Sleep(10 * time.Millisecond)
		}
	}
	t.Cleanup(unmount)
	return dir, unmount
}
