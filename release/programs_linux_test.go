package release_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

// A desk is a directory in which our real programs run, with a key pair in
// keys, and a store of its own.
type desk struct {
	testing.TB
	dir, store string
	programs   map[string]string
}

func newDesk(t testing.TB) *desk {
	d := &desk{t, t.TempDir(), t.TempDir(), map[string]string{"imgbuild": testenv.Binary(t, "imgbuild"), "runtime": testenv.Binary(t, "runtime")}}
	d.run("imgbuild", "keygen", "--out", "keys")
	return d
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.programs[program], args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, new(bytes.Buffer), new(bytes.Buffer)
	cmd.Env = append(os.Environ(), "COSIGN_PASSWORD=secret", "HATCHERY_HOME="+d.store, "XDG_CONFIG_HOME="+d.store,
		"HATCHERY_IMAGES=", "HATCHERY_KERNEL=", "HATCHERY_INITRD=")
	return cmd
}

// run runs a program that must succeed, and returns its standard output.
func (d *desk) run(program string, args ...string) string {
	d.Helper()
	return d.finish(d.command(d.Context(), program, args...))
}

func (d *desk) finish(cmd *exec.Cmd) string {
	d.Helper()
	if err := cmd.Run(); err != nil {
		d.Fatalf("%s: %v\n%s", cmd, err, cmd.Stderr)
	}
	return cmd.Stdout.(*bytes.Buffer).String()
}

// fails runs a program that must fail, and say so in these words.
func (d *desk) fails(want, program string, args ...string) {
	d.Helper()
	cmd := d.command(d.Context(), program, args...)
	if err := cmd.Run(); err == nil || !bytes.Contains(cmd.Stderr.(*bytes.Buffer).Bytes(), []byte(want)) {
		d.Fatalf("%s: got %v, want %q\n%s", cmd, err, want, cmd.Stderr)
	}
}

// release signs what is in a directory, and returns the release's.
func (d *desk) release(in, version string) string {
	d.Helper()
	d.run("imgbuild", "release", "--in", in, "--out", version, "--key", "keys/cosign.key", "--version", version)
	return d.path(version)
}
