// Package systemtest gives tests a real Debian system to run programs in: the
// essential packages, from the real archive.
package systemtest

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/recipes"
)

// Epoch is the time of the sessions that [Start] starts.
var Epoch = time.Date(2025, time.September, 1, 0, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Essential returns the system, which lasts as long as the test. Only its first
// use builds it; the others find it in the user's cache.
func Essential(t testing.TB) *tree.Tree {
	t.Helper()
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux runs scripts")
	}
	file := filepath.Join(t.TempDir(), "essential.yaml")
	must(t, os.WriteFile(file, []byte("exclude: [/usr/share/doc/*, /usr/share/locale/*, /usr/share/man/*/*]\n"), 0o644))
	recipe, err := recipes.Load(file, recipes.Options{})
	must(t, err)
	source := &builder.Source{Mirror: os.Getenv("MIRROR")}
	lock, err := builder.Resolve(t.Context(), recipe, source)
	must(t, err)
	system, err := builder.Build(t.Context(), builder.Options{Recipe: recipe, Lock: lock, Source: source})
	must(t, err)
	t.Cleanup(func() { must(t, system.Close()) })
	return system.Tree
}

// Start returns an empty session, which lasts as long as the test.
func Start(t testing.TB, runner scripts.Runner) scripts.Session {
	t.Helper()
	session, err := runner.Start(t.Context(), Epoch)
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return session
}

// Output runs a script that must succeed, and returns what it printed.
func Output(t testing.TB, session scripts.Session, script string) (output string) {
	t.Helper()
	command := scripts.Shell(script)
	command.Line = func(line string) { output += line + "\n" }
	must(t, session.Run(command))
	return output
}

// Export returns the tree of a session.
func Export(t testing.TB, session scripts.Session) *tree.Tree {
	t.Helper()
	var archive bytes.Buffer
	must(t, session.Export(&archive))
	files, err := tree.ReadTar(t.Context(), io.NewSectionReader(bytes.NewReader(archive.Bytes()), 0, int64(archive.Len())), nil)
	must(t, err)
	return files
}
