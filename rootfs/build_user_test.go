//go:build linux

package rootfs_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
)

const nobody = 65534

// A user runs imgbuild with no privilege, in a home of their own: with an
// empty cache, an unusual umask and time zone, and the work directory on tmpfs.
type user struct{ home, work string }

func newUser(t *testing.T) user {
	t.Helper()
	program, err := os.ReadFile(testenv.Binary(t, "imgbuild"))
	disktest.Must(t, err)
	dir := func(parent string) string { // t.TempDir is closed to other users
		path, err := os.MkdirTemp(parent, "hatchery-test-")
		disktest.Must(t, err)
		t.Cleanup(func() { disktest.Must(t, os.RemoveAll(path)) })
		if os.Geteuid() == 0 {
			disktest.Must(t, os.Chown(path, nobody, nobody))
		}
		return path
	}
	u := user{dir(""), dir("/dev/shm")}
	u.write(t, "imgbuild", program)
	return u
}

func (u user) path(name string) string { return filepath.Join(u.home, name) }

func (u user) write(t *testing.T, name string, content []byte) {
	t.Helper()
	disktest.Must(t, os.WriteFile(u.path(name), content, 0o755))
	disktest.Must(t, os.Chmod(u.path(name), 0o755))
}

// command returns a shell script of the user's, who has no other program on their PATH.
func (u user) command(t *testing.T, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/bin/sh", append([]string{"-ec", "umask 077; " + script, "sh"}, args...)...)
	cmd.Dir = u.home
	cmd.Env = append(os.Environ(), "PATH="+u.home, "HOME="+u.home, "XDG_CACHE_HOME=", "TZ=Asia/Tokyo", "WORK="+u.work)
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func (u user) imgbuild(t *testing.T, args ...string) string {
	t.Helper()
	output, err := u.command(t, `exec imgbuild "$@"`, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("imgbuild %q: %v\n%s", args, err, output)
	}
	u.wantNoDebris(t)
	return string(output)
}

func (u user) wantNoDebris(t *testing.T) {
	t.Helper()
	for _, pattern := range []string{u.work + "/*", u.path("dist/.*"), u.path(".cache/*/*/*/partial/*")} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			t.Errorf("the build has left %q", left)
		}
	}
}

func digest(t *testing.T, path string) string {
	t.Helper()
	f, err := os.Open(path)
	disktest.Must(t, err)
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	disktest.Must(t, err)
	return fmt.Sprintf("%x", hash.Sum(nil))
}
