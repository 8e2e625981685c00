package wine

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs/internal/schematest"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs/internal/standin"
)

// A machine is one test's Windows. Drive C: lies in its prefix, and drive Z:
// shows the shared directories at their Linux paths.
type machine struct {
	installation, prefix string
	shared, env          []string
}

func newMachine(t *testing.T) machine {
	t.Helper()
	testenv.Slow(t)
	m := machine{installation: installation(t), prefix: t.TempDir(), shared: []string{testenv.Root(t)}}
	// Windows' own files are hundreds of megabytes, and are only linked to.
	template := filepath.Join(m.installation, "prefix")
	must(t, filepath.WalkDir(template, func(from string, entry fs.DirEntry, err error) error {
		to := m.prefix + strings.TrimPrefix(from, template)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o700)
		case entry.Type().IsRegular() && filepath.Dir(from) != template:
			return os.Symlink(from, to)
		}
		return exec.Command("cp", "-a", from, to).Run()
	}))
	return m
}

// command runs a Linux program in Wine's root. Whatever it starts ends with it.
func (m machine) command(t *testing.T, dir string, args ...string) *exec.Cmd {
	options := []string{
		"--unshare-user", "--uid", "0", "--unshare-pid", "--die-with-parent",
		"--ro-bind", m.installation + "/usr", "/usr", "--ro-bind", m.installation + "/etc", "/etc",
		"--symlink", "usr/bin", "/bin", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64",
		"--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp",
		"--ro-bind", "/etc/resolv.conf", "/etc/resolv.conf", "--ro-bind", m.installation, m.installation,
	}
	for _, path := range append([]string{m.prefix}, m.shared...) {
		options = append(options, "--bind", path, path)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "bwrap"), append(append(options, "--chdir", dir), args...)...)
	cmd.Env = append([]string{
		"PATH=/usr/bin", "HOME=/tmp", "XDG_RUNTIME_DIR=/tmp", "LANG=C.UTF-8", "CI=" + os.Getenv("CI"),
		"WINEPREFIX=" + m.prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=",
	}, m.env...)
	return cmd
}

func windowsPath(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

func (m machine) hostPath(path string) string {
	drive, rest, _ := strings.Cut(strings.ReplaceAll(path, `\`, "/"), ":")
	if strings.EqualFold(drive, "C") {
		return filepath.Join(m.prefix, "drive_c", rest)
	}
	return rest
}

// installHCS gives the machine a computecore.dll, and a service behind it that
// fails the test if a rule of the API is broken.
func (m machine) installHCS(t *testing.T, boot standin.Boot) {
	t.Helper()
	run(t, exec.Command(testenv.Tool(t, "x86_64-w64-mingw32-gcc"), "-shared", "-O1", "-Wall", "-Wextra", "-Werror",
		"-o", m.hostPath(`C:\windows\system32\computecore.dll`), "testdata/computecore.c", "-lws2_32"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	settings := fmt.Appendf(nil, "[service]\nport=%d\n", listener.Addr().(*net.TCPAddr).Port)
	must(t, os.WriteFile(m.hostPath(`C:\windows\computecore.ini`), settings, 0o644))

	service := &standin.Service{Schema: schematest.FromHcsshim(t), Boot: boot, HostPath: m.hostPath}
	served := make(chan struct{})
	go func() {
		defer close(served)
		service.Serve(listener)
	}()
	t.Cleanup(func() {
		listener.Close()
		<-served
		for _, violation := range service.Violations() {
			t.Errorf("a rule of the HCS API was broken: %s", violation)
		}
	})
}

// build compiles for Windows, with the listener that the stand-in needs. The
// verb is "build", or "test -c".
func (m machine) build(t *testing.T, verb, pkg, name string) string {
	t.Helper()
	exe := m.hostPath(`C:\bin\` + name + ".exe")
	cmd := exec.CommandContext(t.Context(), "go", append(strings.Fields(verb), "-trimpath", "-tags", "standin", "-ldflags=-w", "-o", exe, pkg)...)
	cmd.Dir, cmd.Env = testenv.Root(t), append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	run(t, cmd)
	return exe
}
