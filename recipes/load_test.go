package recipes

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/hatchery/hatchery/internal/hint"
)

const tools = `name: tools
extends: base
architecture: amd64
repositories:
  - url: http://127.0.0.1:8000/vendor/
    suites: [stable, $SUITE-extra]
    components: [main]
    key: vendor.asc
  - {url: "http://127.0.0.1:8000/flat", suites: [./], key: vendor.asc}
packages: [jq, sqlite3=3.46.1-7]
include: [/usr/share/man/man1/jq*]
exclude: [/opt/*]
files:
  - {path: /etc/motd, content: "hello\n", mode: 0640, owner: "root:adm"}
  - {path: /etc//blob, source: sub\blob, mode: "4755", owner: claude}
  - {path: /etc/link, link: motd}
  - {path: /etc/empty, content: ""}
run:
  - |
    echo one
    echo two
size: 7GB
label: tools
`

func vendorKey(t testing.TB) string {
	key, err := embedded.ReadFile("builtin/keys/debian-trixie-stable.asc")
	if err != nil {
		t.Fatal(err)
	}
	return string(key)
}

// write saves a recipe beside the files that it may refer to, and returns its path.
func write(t testing.TB, recipe string, more ...string) string {
	dir := t.TempDir()
	files := append([]string{"my.yaml", recipe, "vendor.asc", vendorKey(t), "sub/blob", "\xff\r\n"}, more...)
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(file[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "my.yaml")
}

func mustLoad(t *testing.T, nameOrFile string, opts Options) *Recipe {
	t.Helper()
	r, err := Load(nameOrFile, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEveryKey(t *testing.T) {
	base := mustLoad(t, "", Options{})
	got := mustLoad(t, write(t, tools), Options{})
	key := got.Repositories[len(got.Repositories)-1].Key
	if len(key) == 0 || bytes.Contains(key, []byte("BEGIN")) {
		t.Errorf("the key is not in binary form: %q", key)
	}
	want := &Recipe{
		Name: "tools", Parent: base, Architecture: "amd64", Suite: "trixie", Size: 7 << 30, Label: "tools",
		Repositories: append(slices.Clone(base.Repositories),
			Repository{URL: "http://127.0.0.1:8000/vendor", Suites: []string{"stable", "trixie-extra"}, Components: []string{"main"}, Key: key},
			Repository{URL: "http://127.0.0.1:8000/flat", Suites: []string{"./"}, Key: key}),
		PathRules: append(slices.Clone(base.PathRules), PathRule{Glob: "/opt/*"}, PathRule{true, "/usr/share/man/man1/jq*"}),
		Packages:  []string{"jq", "sqlite3=3.46.1-7"},
		Files: []File{
			{Path: "/etc/motd", Content: []byte("hello\n"), Mode: 0o640, User: "root", Group: "adm"},
			{Path: "/etc/blob", Content: []byte("\xff\r\n"), Mode: 0o4755, User: "claude", Group: "claude"},
			{Path: "/etc/link", Link: "motd", Mode: 0o777, User: "0", Group: "0"},
			{Path: "/etc/empty", Mode: 0o644, User: "0", Group: "0"},
		},
		Run: []string{"echo one\necho two\n"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLayers(t *testing.T) {
	for _, c := range []struct {
		recipe string
		opts   Options
		names  string
		suite  string
		gib    int64
	}{
		{"base", Options{}, "base", "trixie", 6},
		{"base", Options{GUI: true, Suite: "bookworm"}, "base base-gui", "bookworm", 12},
		{write(t, "extends: base\nsuite: bookworm"), Options{GUI: true}, "base my my-gui", "bookworm", 12},
		{write(t, "suite: bookworm\nsize: 30G"), Options{GUI: true, Suite: "trixie"}, "my my-gui", "trixie", 30},
		{write(t, "extends: desktop"), Options{GUI: true}, "base desktop my my-gui", "trixie", 12},
		{write(t, "extends: sub/a.yaml", "sub/a.yaml", "extends: b.yaml", "sub/b.yaml", "size: 1G\nsuite: bookworm"), Options{}, "b a my", "bookworm", 1},
	} {
		r := mustLoad(t, c.recipe, c.opts)
		var names []string
		browsers := 0
		for _, l := range r.Layers() {
			names = append(names, l.Name)
			if slices.Contains(l.Packages, "chromium") {
				browsers++
			}
			if l.Suite != c.suite || !slices.Contains(l.Repositories[0].Suites, c.suite+"-updates") {
				t.Errorf("%s: the layer %s has the suite %s from %v", c.names, l.Name, l.Suite, l.Repositories[0].Suites)
			}
		}
		if strings.Join(names, " ") != c.names || r.Size != c.gib<<30 || r.Label != "clauderoot" || (browsers == 1) != c.opts.GUI {
			t.Errorf("%s: got %v, %d bytes, label %s, %d desktops", c.names, names, r.Size, r.Label, browsers)
		}
	}
}

func TestDigest(t *testing.T) {
	digest := func(recipe string, more ...string) string {
		return mustLoad(t, write(t, recipe, more...), Options{}).Digest()
	}
	asPowerShellSaves := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return text
	}
	want := digest(tools)
	binary, _ := dearmor([]byte(vendorKey(t)))
	if digest(asPowerShellSaves("# hi\n"+tools), "vendor.asc", asPowerShellSaves(vendorKey(t))) != want || digest(tools, "vendor.asc", string(binary)) != want {
		t.Error("the digest depends on how the files are saved")
	}
	if digest(tools, "sub/blob", "other") == want {
		t.Error("the digest ignores a source file")
	}
	for _, edit := range [][2]string{
		{"extends: base", ""}, {"name: tools", "suite: bookworm"}, {"stable", "next"}, {"[jq", "[yq"},
		{"/opt", "/srv"}, {"0640", "0600"}, {"adm", "sys"}, {"link: motd", "link: x"}, {"two", "three"},
	} {
		if digest(strings.Replace(tools, edit[0], edit[1], 1)) == want {
			t.Errorf("the digest ignores a change from %q to %q", edit[0], edit[1])
		}
	}
}

var mistakes = []struct{ recipe, message, hint string }{
	{"# nothing", "the file is empty", "extends"},
	{"name: x\npakages: [jq]", "my.yaml:2: pakages: unknown key", `"packages"`},
	{"name: ../x", "my.yaml:1: name: ", ""},
	{"extends: my.yaml", `my.yaml:1: extends: "my.yaml" leads back`, ""},
	{"extends: sub/loop.yaml", `loop.yaml:1: extends: "../my.yaml" leads back`, ""},
	{"\nextends: bsae", "my.yaml:2: extends: open ", "base, desktop"},
	{"suite: bullseye", `the suite "bullseye" is not supported`, "trixie or bookworm"},
	{"architecture: arm64", "not supported", "amd64"},
	{"packages: [jq curl]", "packages[0]: ", ""},
	{"size: 6", "6 B is not between", "unit"},
	{"label: seventeen-letters", "1 to 16 bytes", ""},
	{"exclude: [usr/share]", "can match no file", "absolute"},
	{"exclude: ['/[z-a]']", "malformed", ""},
	{"run:\n  - echo a: b", "my.yaml:2: run[0]: expected a single value", "quotes"},
	{"files: [{content: x}]", "no path", ""},
	{"files: [{path: /a}]", "exactly one", ""},
	{"files: [{path: /a, content: x, link: y}]", "exactly one", ""},
	{"files: [{path: a, content: x}]", "files[0].path: ", ""},
	{"files: [{path: /../a, content: x}]", `".."`, ""},
	{"files: [{path: /a, content: x, mode: 0999}]", "octal", ""},
	{"files: [{path: /a, link: x, mode: 0644}]", "a link has no mode", ""},
	{"files: [{path: /a, content: x, owner: 'a b'}]", "owner", ""},
	{"files: [{path: /a, source: gone}]", "files[0].source: ", "relative to the recipe"},
	{"files: [{path: /a, source: sub}]", "not a regular file", ""},
	{"repositories: [{suites: [a]}]", "either a url or an archive", ""},
	{"repositories: [{archive: debain}]", "not supported", `"debian"`},
	{"repositories: [{archive: debian}]", "no suites", ""},
	{"repositories: [{url: 'http://127.0.0.1', suites: [a]}]", "no key", "key: FILE"},
	{"repositories: [{archive: ubuntu, suites: [noble]}]", `"trixie" is not supported for the ubuntu archive`, "noble for Ubuntu"},
	{"{suite: noble, repositories: [{archive: debian, suites: [a]}]}", `"noble" is not supported for the debian archive`, ""},
	{"{extends: ubuntu, suite: trixie}", `Ubuntu, which has no suite "trixie"`, "noble"},
	{"{extends: desktop, suite: noble}", "Chromium is a snap", "--suite trixie"},
	{"repositories: [{url: 'ftp://127.0.0.1'}]", "http or https", ""},
	{"repositories: [{archive: debian, suites: [./], components: [main]}]", "flat", ""},
	{"repositories: [{key: my.yaml}]", "not an OpenPGP public key", "gpg --export"},
}

func TestMistakes(t *testing.T) {
	for _, m := range mistakes {
		_, err := Load(write(t, m.recipe, "sub/loop.yaml", "extends: ../my.yaml"), Options{})
		if err == nil || !strings.Contains(err.Error(), m.message) || !strings.Contains(hint.Of(err), m.hint) {
			t.Errorf("%q: got %v (hint %q); want %q (hint %q)", m.recipe, err, hint.Of(err), m.message, m.hint)
		}
	}
}

func FuzzRecipe(f *testing.F) {
	f.Add(strings.NewReplacer("vendor.asc", "keys/debian-trixie-stable.asc", `sub\blob`, "base.yaml").Replace(tools))
	for _, m := range mistakes {
		f.Add(m.recipe)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// As a built-in recipe, the text can refer to no file of the host.
		l, err := parseLayer(origin{true, "builtin/fuzz.yaml"}, []byte(text))
		if err != nil {
			return
		}
		for _, file := range l.Files {
			if !strings.HasPrefix(file.Path, "/") || strings.Contains(file.Path+"/", "/../") || file.Mode > 0o7777 {
				t.Errorf("accepted %+v", file)
			}
		}
	})
}
