package main

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hatchery/hatchery/internal/debtest"
)

func init() { scriptCommands["serve-mirror"] = serveMirror }

// serveMirror starts a small archive with the suites "one" and "two". It sets
// $ARCHIVE to its address, and writes its key to archive.gpg.
func serveMirror(ts *testscript.TestScript, _ bool, _ []string) {
	archive := debtest.NewArchive(ts.Defer)
	for suite, version := range map[string]string{"one": "1.0", "two": "2.0"} {
		archive.Publish(debtest.Suite{Name: suite, Packages: []debtest.Package{
			{Name: "hello", Version: version, Fields: []string{"Depends: libgreet"}},
			{Name: "libgreet"},
			{Name: "broken", Fields: []string{"Depends: hello, libgreet (>= 5)"}},
		}})
	}
	ts.Setenv("ARCHIVE", archive.URL)
	ts.Setenv("SNAPSHOT_MIRROR", archive.URL+"/snapshot")
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "archive.gpg"), archive.Key.Public(), 0o644))
}
