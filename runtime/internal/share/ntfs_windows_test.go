package share

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func TestCaseIsIgnoredAndKept(t *testing.T) {
	f := newFixture(t, false)
	f.create(top, "Readme", 0o700, "text")
	f.wantMode("README", wire.Regular|0o700)
	equal(t, "id", f.stat(f.walk("README")).ID, f.stat(f.walk("readme")).ID)
	f.fails(wire.EEXIST, wire.Tmkdir, top, "readme", uint32(0o755), noGroup)
	equal(t, "name", f.list(".")["Readme"].name, "Readme")
}

// hostLists reports whether the share's only entry has exactly that name.
func (f *fixture) hostLists(name string) bool {
	entries, err := os.ReadDir(f.dir)
	must(f.t, err)
	return len(entries) == 1 && entries[0].Name() == name
}

func TestRenameOfCaseAlone(t *testing.T) {
	f := newFixture(t, false)
	f.create(top, "readme", 0o700, "text")
	must(t, os.Rename(f.host("readme"), f.host("Readme")))
	if !f.hostLists("Readme") {
		t.Skip("this system, like Wine, ignores such a rename")
	}
	f.ok(wire.Trenameat, top, "Readme", top, "README")
	equal(t, "renamed", f.hostLists("README"), true)
	f.wantMode("README", wire.Regular|0o700)
}

func TestFileThatAHostProgramHasLocked(t *testing.T) {
	f := newFixture(t, false)
	f.hostWrite("report.docx", "text")
	const shareNothing = 0
	h, err := windows.CreateFile(windows.StringToUTF16Ptr(f.host("report.docx")), windows.GENERIC_WRITE, shareNothing, nil, windows.OPEN_EXISTING, 0, 0)
	must(t, err)
	defer os.NewFile(uintptr(h), "").Close()
	equal(t, "size", f.stat(f.walk("report.docx")).Size, 4)
	f.fails(wire.EBUSY, wire.Tlopen, f.walk("report.docx"), readOnly)
	f.fails(wire.EBUSY, wire.Tunlinkat, top, "report.docx", uint32(0))
}

func TestNameTooLongForLinuxIsLeftOut(t *testing.T) {
	f := newFixture(t, false)
	long := strings.Repeat("語", 86)
	if err := os.WriteFile(f.host(long), nil, 0o644); err != nil || !f.hostLists(long) {
		t.Skip("this system, like Wine, limits names by their bytes")
	}
	f.hostWrite("short", "")
	equal(t, "entries", len(f.list(".")), 1)
}

func TestJunctions(t *testing.T) {
	f := newFixture(t, false)
	f.hostWrite("packages/lib/index.js", "")
	f.hostWrite("swapped/secret", "harmless")
	dir, file := f.walk("swapped"), f.walk("swapped/secret")
	must(t, os.RemoveAll(f.host("swapped")))
	for link, target := range map[string]string{"packages/alias": f.host("packages/lib"), "swapped": f.outside} {
		out, _ := exec.Command("cmd", "/c", "mklink", "/J", f.host(link), target).CombinedOutput()
		if _, err := os.Readlink(f.host(link)); err != nil {
			t.Skipf("this system, like Wine, makes no junctions: %v %s", err, out)
		}
	}
	f.wantMode("packages/alias", wire.Link|0o777)
	equal(t, "target", f.readlink("packages/alias"), "../packages/lib")
	resolved, err := Resolve(f.host("swapped"), f.state)
	must(t, err)
	equal(t, "resolved", resolved, f.outside)

	before := f.surroundings()
	f.tryOn(file)
	f.tryEverything(dir, "secret")
	f.tryEverything(top, "swapped")
	equal(t, "surroundings", f.surroundings(), before)
}
