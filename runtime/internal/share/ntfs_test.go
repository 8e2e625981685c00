package share

import (
	"os"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func TestNamesThatWindowsForbids(t *testing.T) {
	f := newEmulatedFixture(t)
	names := []string{"a:b", `a\b`, "what?", "*", `"<|>"`, "dot.", "space ", "...", "nul", "CON", "com1", "aux.c", "tab\t", "日本語", "😀"}
	dir := f.mkdir(top, "prn")
	for _, name := range names {
		f.create(dir, name, 0o644, name)
	}
	listed := f.list("prn")
	equal(t, "entries", len(listed), len(names))
	for _, name := range names {
		equal(t, "content", f.readFile(f.walk("prn/"+listed[name].name)), name)
	}
	equal(t, "on the host", f.hostRead("\uf070rn/a\uf03ab"), "a:b")
	f.fails(wire.EILSEQ, wire.Tmkdir, top, "latin1-\xe9", uint32(0o755), noGroup)
}

func TestLongPaths(t *testing.T) {
	f := newEmulatedFixture(t)
	name, dir := strings.Repeat("n", 255), top
	for range 5 {
		dir = f.mkdir(dir, name)
	}
	f.create(dir, "a", 0o755, "deep")
	f.ok(wire.Trenameat, dir, "a", dir, name)
	path := strings.Repeat(name+"/", 5) + name
	equal(t, "content", f.readFile(f.walk(path)), "deep")
	f.wantMode(path, wire.Regular|0o755)
}

func TestModesAndLinksOutliveTheGuest(t *testing.T) {
	f := newEmulatedFixture(t)
	staging := f.mkdir(top, "staging")
	f.create(staging, "cli.js", 0o644, "")
	f.ok(wire.Tsetattr, f.walk("staging/cli.js"), chmod(0o755))
	f.ok(wire.Tsymlink, staging, "link", "cli.js", noGroup)
	f.ok(wire.Trenameat, top, "staging", top, "pkg")
	must(t, f.server.Close())

	// An editor on the host saves by replacing the file.
	f.hostWrite("saved", "edited")
	must(t, os.Rename(f.host("saved"), f.host("pkg/cli.js")))
	f.reopen(t, false)
	f.wantMode("pkg/cli.js", wire.Regular|0o755)
	equal(t, "target", f.readlink("pkg/link"), "cli.js")
	equal(t, "the link on the host", f.hostRead("pkg/link"), "cli.js")

	f.hostWrite("pkg/link", "README")
	f.wantMode("pkg/link", wire.Regular|0o644)

	must(t, os.RemoveAll(f.host("pkg")))
	f.mkdir(top, "pkg")
	f.hostWrite("pkg/cli.js", "")
	f.wantMode("pkg/cli.js", wire.Regular|0o644)
}

func TestDefaultModes(t *testing.T) {
	f := newEmulatedFixture(t)
	const script = "#!/bin/sh\n"
	for _, file := range []struct {
		name, content string
		want          wire.Mode
	}{
		{"gradlew", script, 0o755}, {"build.SH", script, 0o755}, {"tool", "\x7fELF", 0o755},
		{"Makefile", "# all", 0o644}, {"notes.txt", script, 0o644},
	} {
		f.hostWrite(file.name, file.content)
		f.wantMode(file.name, wire.Regular|file.want)
	}

	// No guess overrides what the guest has set or seen.
	f.create(top, "sourced.sh", 0o644, script)
	f.wantMode("sourced.sh", wire.Regular|0o644)
	f.ok(wire.Trenameat, top, "gradlew", top, "gradlew.old")
	f.wantMode("gradlew.old", wire.Regular|0o755)
	f.ok(wire.Trenameat, top, "notes.txt", top, "notes")
	f.wantMode("notes", wire.Regular|0o644)
}

func TestReadOnlyAttribute(t *testing.T) {
	f := newEmulatedFixture(t)
	for _, name := range []string{"changed", "replaced", "deleted"} {
		f.hostWrite(name, "old")
		must(t, os.Chmod(f.host(name), 0o444))
		f.wantMode(name, wire.Regular|0o444)
	}
	f.ok(wire.Tsetattr, f.walk("changed"), chmod(0o644))
	f.write(f.open(f.walk("changed"), wire.OpenWriteOnly), 0, "new")
	f.ok(wire.Trenameat, top, "changed", top, "replaced")
	f.ok(wire.Tunlinkat, top, "deleted", uint32(0))
	f.wantMode("replaced", wire.Regular|0o644)
	equal(t, "entries", len(f.list(".")), 1)
}
