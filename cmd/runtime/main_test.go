package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hatchery/hatchery/internal/clitest"
	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/rootfs"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"runtime": main})
}

// TestTranscripts runs testdata/*.txtar. None boots a guest: the conformance suite does.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": clitest.Status, "images": images},
		Setup: func(env *testscript.Env) error {
			clitest.ExitAtOnce(env)
			for name, dir := range map[string]string{"HATCHERY_HOME": "store", "XDG_CONFIG_HOME": "user", "APPDATA": "user"} {
				env.Setenv(name, filepath.Join(env.WorkDir, dir))
			}
			return nil
		},
	})
}

func TestReference(t *testing.T) { clitest.Reference(t, root) }

func TestTheManualsCommandLines(t *testing.T) { clitest.Examples(t, root) }

// images makes a directory that passes for imgbuild's output until it is booted.
func images(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Join(dir, "tree"), 0o755))
	ts.Check(rootfs.Pack(context.Background(), rootfs.PackOptions{Source: filepath.Join(dir, "tree"), Out: filepath.Join(dir, "base.vhdx"), Size: 64 << 20}))
	for name, first := range map[string]string{"initrd.img": protocol.AgentMarker, "modules.img": "modules", "kernel": "kernel"} {
		file, err := os.Create(filepath.Join(dir, name))
		ts.Check(err)
		ts.Check(cpio.WriteGzip(file, time.Time{}, cpio.Entry{Name: first, Data: []byte("1\n")}))
		ts.Check(file.Close())
	}
}
