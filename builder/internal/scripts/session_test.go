//go:build linux && amd64

package scripts_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/internal/systemtest"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/disktest"
)

func text(content string) *tree.Node {
	return &tree.Node{Mode: 0o644, Content: tree.Bytes([]byte(content))}
}

func one(path string, n *tree.Node) func(func(string, *tree.Node) bool) {
	return maps.All(map[string]*tree.Node{path: n})
}

func eachRunner(t *testing.T, test func(t *testing.T, runner scripts.Runner, work string)) {
	work := t.TempDir()
	for name, runner := range scripts.Runners(work) {
		t.Run(name, func(t *testing.T) { test(t, runner, work) })
	}
}

func TestTreeComesBackAsItWent(t *testing.T) {
	files, old := tree.New(), time.Unix(1e9, 0)
	linked := &tree.Node{Mode: fs.ModeSetuid | 0o755, UID: 70000, GID: 5, Content: tree.Bytes(disktest.Noise(1, 3<<20)),
		Xattrs: map[string][]byte{"security.capability": {1, 0, 0, 2, 0}, "user.note": []byte("a\nb")}}
	for path, n := range map[string]*tree.Node{
		"/a/first": linked, "/z/second": linked,
		"/dev": {Mode: fs.ModeDir | 0o755}, "/proc": {Mode: fs.ModeDir | 0o755},
		"/closed": {Mode: fs.ModeDir}, "/closed/secret": {Content: tree.Bytes([]byte("x"))},
		"/staff": {Mode: fs.ModeDir | fs.ModeSetgid | fs.ModeSticky | 0o775, GID: 50}, "/staff/roots": text(""),
		"/link": {Mode: fs.ModeSymlink | 0o777, UID: 3, Target: "/../nowhere"},
		"/disk": {Mode: fs.ModeDevice | 0o660, GID: 6, Major: 259, Minor: 70000},
		"/fifo": {Mode: fs.ModeNamedPipe | 0o600},

		"/" + strings.Repeat("n", 255) + "/\xff \n": text("any name"),
	} {
		disktest.Must(t, files.Put(path, n))
	}
	for path, n := range files.All() {
		if n.ModTime = old; path == "/dev" || path == "/proc" {
			n.ModTime = systemtest.Epoch
		}
	}
	eachRunner(t, func(t *testing.T, runner scripts.Runner, _ string) {
		session := systemtest.Start(t, runner)
		disktest.Must(t, session.Add(files.All()))
		if diff := cmp.Diff(disktest.Describe(t, files), disktest.Describe(t, systemtest.Export(t, session))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestLinksLeadOnlyIntoTheRoot(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner scripts.Runner, work string) {
		session := systemtest.Start(t, runner)
		disktest.Must(t, session.Add(one(work+"/keep", text(""))))
		disktest.Must(t, session.Add(one("/out", &tree.Node{Mode: fs.ModeSymlink, Target: "../../../../../.." + work})))
		disktest.Must(t, session.Add(one("/out/file", text("inside"))))
		if got, _ := systemtest.Export(t, session).ReadFile(work + "/file"); string(got) != "inside" {
			t.Errorf("the root has %q", got)
		}
		if _, err := os.Lstat(filepath.Join(work, "file")); err == nil {
			t.Error("the file is on the host")
		}
	})
}

func TestAddRefuses(t *testing.T) {
	runner, err := scripts.NewRunner(t.TempDir())
	disktest.Must(t, err)
	for path, want := range map[string]string{
		"/dev/extra":     `cannot write "/dev/extra": a guest mounts its own /dev`,
		"/etc":           `cannot write "/etc": is a directory`,
		"/etc/file/more": `cannot write "/etc/file/more": not a directory`,
	} {
		session := systemtest.Start(t, runner)
		disktest.Must(t, session.Add(one("/etc/file", text(""))))
		big := &tree.Node{Content: tree.Bytes(make([]byte, 4<<20))} // more than the pipe holds
		if err := session.Add(one(path, big)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRunAndSweep(t *testing.T) {
	system := systemtest.Essential(t)
	eachRunner(t, func(t *testing.T, runner scripts.Runner, _ string) {
		session := systemtest.Start(t, runner)
		disktest.Must(t, session.Add(system.All()))

		exit, ok := errors.AsType[*scripts.ExitError](session.Run(scripts.Shell("seq 500; printf last >&2; exit 3")))
		if !ok || exit.Reason != "exit status 3" || len(exit.Output) != 60 || !slices.Equal(exit.Output[58:], []string{"500", "last"}) {
			t.Errorf("got %v", exit)
		}
		if err := session.Run(scripts.Shell("kill -TERM $$")); err == nil || err.Error() != "signal: terminated" {
			t.Errorf("got %v", err)
		}

		systemtest.Output(t, session, "setsid sleep 1000 & mkdir /tmp/made; touch -d @1000 /srv/old; touch /srv/new")
		disktest.Must(t, session.Add(one("/tmp/given/file", text(""))))
		disktest.Must(t, session.Sweep("/tmp/*"))
		got := systemtest.Output(t, session, "grep -l sleep /proc/[0-9]*/comm || ls /tmp")
		if got != "given\n" {
			t.Errorf("processes or files are left: %q", got)
		}
		files := systemtest.Export(t, session)
		for path, want := range map[string]time.Time{"/srv/old": time.Unix(1000, 0), "/srv/new": systemtest.Epoch} {
			if n, err := files.Lstat(path); err != nil || !n.ModTime.Equal(want) {
				t.Errorf("%s is %v (%v), want the time %v", path, n, err, want)
			}
		}
	})
}

func TestCancelLeavesNothing(t *testing.T) {
	system := systemtest.Essential(t)
	eachRunner(t, func(t *testing.T, runner scripts.Runner, work string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		session, err := runner.Start(ctx, systemtest.Epoch)
		disktest.Must(t, err)
		disktest.Must(t, session.Add(system.All()))
		command := scripts.Shell("trap '' INT TERM; chmod 0 /etc; echo ready; while :; do touch /tmp/$$; done")
		command.Line = func(string) { cancel() }
		if err := session.Run(command); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		disktest.Must(t, session.Close())
		if left, _ := os.ReadDir(work); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	})
}

func TestStartRemovesOnlyAbandonedRoots(t *testing.T) {
	work := t.TempDir()
	runner, err := scripts.NewRunner(work)
	disktest.Must(t, err)
	running := systemtest.Start(t, runner)
	abandoned := filepath.Join(work, "hatchery-root-1")
	disktest.Must(t, os.MkdirAll(filepath.Join(abandoned, "root/etc"), 0o755))

	systemtest.Start(t, runner)
	if _, err := os.Lstat(abandoned); err == nil {
		t.Error("the abandoned root is still there")
	}
	disktest.Must(t, running.Add(one("/still/usable", text(""))))
}
