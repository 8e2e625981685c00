package winname

import (
	"path/filepath"
	"strings"
	"testing"
)

var spellings = map[string]string{
	"plain.txt":  "plain.txt",
	"é 日本語":      "é 日本語",
	".git":       ".git",
	"console":    "console",
	"com10":      "com10",
	"icon\uf041": "icon\uf041", // not a spelling of anything, so itself
	"C:":         "C\uf03a",
	"a::$DATA":   "a\uf03a\uf03a$DATA",
	`..\up`:      "..\uf05cup",
	"*?\"<>|\n":  "\uf02a\uf03f\uf022\uf03c\uf03e\uf07c\uf00a",
	"...":        "..\uf02e",
	".. ":        "..\uf020",
	"nul":        "\uf06eul",
	"Nul ":       "\uf04eul\uf020",
	"COM1":       "\uf043OM1",
	"lpt²":       "\uf06cpt²",
	"conin$":     "\uf063onin$",
}

func TestSpellings(t *testing.T) {
	for name, want := range spellings {
		if host, ok := ToHost(name); !ok || host != want {
			t.Errorf("ToHost(%q) = %+q, %v; want %+q", name, host, ok, want)
		}
	}
	for _, name := range []string{"", "\xff", "a\uf03ab", "\uf06eul"} {
		if host, ok := ToHost(name); ok {
			t.Errorf("ToHost(%+q) = %+q, want none", name, host)
		}
	}
	for _, host := range []string{"nul", "dot.", "a:b", "\xed\xa0\x80"} {
		if name, ok := ToGuest(host); ok {
			t.Errorf("ToGuest(%+q) = %+q, want none", host, name)
		}
	}
}

func FuzzSpelling(f *testing.F) {
	for name, host := range spellings {
		f.Add(name)
		f.Add(host)
	}
	f.Add(".\uf02e")
	f.Add("a\uf02fb")
	f.Fuzz(func(t *testing.T, name string) {
		if guest, ok := ToGuest(name); ok && (guest == "." || guest == ".." || strings.ContainsAny(guest, "/\x00")) {
			t.Errorf("the host's %+q is listed as %+q", name, guest)
		}
		host, ok := ToHost(name)
		if !ok {
			return
		}
		if strings.ContainsAny(host, "/\\:*?\"<>|\x00") || strings.TrimRight(host, ". ") != host || !filepath.IsLocal(host) {
			t.Errorf("%+q is stored as %+q", name, host)
		}
		if back, ok := ToGuest(host); !ok || back != name {
			t.Errorf("%+q comes back as %+q, %v", name, back, ok)
		}
	})
}

func TestLinkTarget(t *testing.T) {
	for _, c := range []struct{ root, link, target, want string }{
		{`D:\p`, "a/l", `..\b\c`, "../b/c"},
		{`D:\p`, "l", "x\uf03ay", "x:y"},
		{`D:\p`, "node_modules/@s/l", `d:\P\packages\l\`, "../../packages/l"},
		{`D:\p`, "l", `\\?\D:\p`, "."},
		{`\\nas\s\p`, "a/l", `\\?\UNC\nas\s\p\b`, "../b"},
		{`D:\p`, "l", `D:\p2\x`, "/outside-the-share/D:/p2/x"},
		{`D:\p`, "l", `\etc`, "/outside-the-share/etc"},
	} {
		if got := LinkTarget(c.root, c.link, c.target); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
