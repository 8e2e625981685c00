package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// patience bounds one boot or command, emulated on a busy machine.
const patience = 10 * time.Minute

var (
	// scratch holds the store and every project. Its name is in all their paths.
	scratch string
	// atExit is run, last first, after all tests.
	atExit []func() error
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "hatchery, Zoë ж "); err == nil {
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	if err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	for i := range atExit {
		err = errors.Join(err, atExit[len(atExit)-1-i]())
	}
	if err = errors.Join(err, os.RemoveAll(scratch)); err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

// A project is one context, with a config of its own that lies in no share.
type project struct {
	*sandbox.Context
	host *sandbox.Host
	// base holds the config and the workspace. Relative paths in the config start there.
	base string
	// dir is the workspace.
	dir string
}

// newProject returns a context named "box" that is removed when the test ends.
// The settings are YAML lines to go below its name, such as "sandbox: {cpus: 1}".
func newProject(t *testing.T, settings string) *project {
	t.Helper()
	p := makeProject(t, settings)
	t.Cleanup(func() {
		if err := p.remove(); err != nil {
			t.Error(err)
		}
	})
	return p
}

// lastingProject is newProject for one that several tests share.
func lastingProject(t *testing.T, settings string) *project {
	t.Helper()
	p := makeProject(t, settings)
	atExit = append(atExit, p.remove)
	return p
}

func makeProject(t *testing.T, settings string) *project {
	t.Helper()
	images := testenv.Images(t, "kernel", "modules.img", "initrd.img", "base.vhdx")
	base := must(os.MkdirTemp(scratch, "project"))(t)
	p := &project{base: base, dir: filepath.Join(base, "work, größe")}
	check(t, os.Mkdir(p.dir, 0o755))
	p.configure(t, settings)
	p.host = must(sandbox.Open(sandbox.Options{Dir: base, Home: filepath.Join(scratch, "store"), Images: images}))(t)
	p.Context = must(p.host.Context("box"))(t)
	return p
}

// configure replaces the context's settings.
func (p *project) configure(t *testing.T, settings string) {
	t.Helper()
	settings = strings.ReplaceAll(strings.Trim(settings, "\n"), "\n", "\n    ")
	writeFile(t, filepath.Join(p.base, "hatchery.yaml"), fmt.Sprintf("contexts:\n  box:\n    directory: %s\n    %s\n", filepath.Base(p.dir), settings))
}

func (p *project) remove() error {
	return p.Remove(context.Background(), sandbox.RemoveOptions{Volumes: true})
}

// A session is a project's running guest.
type session struct {
	*sandbox.Guest
	*project
}

func (p *project) boot(t *testing.T) session {
	t.Helper()
	return p.bootWith(t, sandbox.BootOptions{})
}

func (p *project) bootWith(t *testing.T, options sandbox.BootOptions) session {
	t.Helper()
	options.Transient = true // so that no guest outlives a suite that is killed
	guest, err := p.Boot(bounded(t), options)
	if err != nil {
		t.Fatalf("%v\nhint: %s", err, sandbox.Hint(err))
	}
	atExit = append(atExit, guest.Close)
	return session{guest, p}
}

var sharedSession session

// shared returns the guest that cases share. It has no network. Besides its
// workspace it sees base/data at /mnt/data and, read-only, base/docs at
// /mnt/docs. Cases keep to directories of their own: see [session.subdir].
func shared(t *testing.T) session {
	t.Helper()
	if sharedSession.Guest == nil {
		p := lastingProject(t, `
additional_directories: [data, {path: docs, read_only: true}]
sandbox: {network: {mode: none}}`)
		check(t, errors.Join(os.Mkdir(filepath.Join(p.base, "data"), 0o755), os.Mkdir(filepath.Join(p.base, "docs"), 0o755)))
		sharedSession = p.boot(t)
	}
	return sharedSession
}

// subdir makes a new directory in the workspace, and returns both of its paths.
func (s session) subdir(t *testing.T) (onHost, inGuest string) {
	t.Helper()
	onHost = must(os.MkdirTemp(s.dir, "case"))(t)
	return onHost, "/workspace/" + filepath.Base(onHost)
}

// A result is how a command ended, in the guest or on the host.
type result struct {
	stdout, stderr string
	status         int
}

// try runs a command, and fails the test only if that yields no status.
func (s session) try(t *testing.T, command sandbox.Command) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	status, err := s.Run(bounded(t), command)
	if err != nil {
		t.Fatalf("cannot run %q: %v\n%s%s", command.Args, err, &stdout, &stderr)
	}
	return result{stdout.String(), stderr.String(), status}
}

// script returns a command that runs text in bash, stopping at the first
// failure. The args are its $1, $2 and so on.
func script(text string, args ...string) sandbox.Command {
	return sandbox.Command{Args: append([]string{"bash", "-euo", "pipefail", "-c", text, "script"}, args...)}
}

// sh runs a [script] that must succeed, and returns its trimmed output.
func (s session) sh(t *testing.T, text string, args ...string) string {
	t.Helper()
	return s.try(t, script(text, args...)).succeeded(t)
}

func (r result) succeeded(t *testing.T) string {
	t.Helper()
	if r.status != 0 {
		t.Fatalf("status %d\n%s%s", r.status, r.stdout, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

// command returns the runtime command, set up for the project.
func (p *project) command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(bounded(t), testenv.Binary(t, "runtime"), args...)
	options := p.host.Options()
	cmd.Dir, cmd.Env = p.base, append(os.Environ(), "HATCHERY_HOME="+options.Home, "HATCHERY_IMAGES="+options.Images)
	return cmd
}

// cli runs the runtime command to its end.
func (p *project) cli(t *testing.T, args ...string) result {
	t.Helper()
	return finish(t, p.command(t, args...))
}

// finish runs a host command to its end.
func finish(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
