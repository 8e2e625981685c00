package dpkg_test

import (
	"archive/tar"
	"bytes"
	"crypto/md5"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/builder/internal/deb"
	"github.com/hatchery/hatchery/builder/internal/dpkg"
	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/internal/systemtest"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/recipes"
)

type (
	control = map[string]string
	files   = []debtest.File
)

var (
	text   = debtest.Text
	recipe = &recipes.Recipe{PathRules: []recipes.PathRule{{Glob: "/opt/doc/*"}, {Include: true, Glob: "/opt/doc/*/copyright"}}}
)

func sh(script string) string { return "#!/bin/sh -e\n" + script + "\n" }

func link(kind byte, name, target string) debtest.File {
	return debtest.File{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target}}
}

// debOf adds the md5sums that a real package has.
func debOf(p debtest.Package) []byte {
	p.Control = maps.Collect(maps.All(p.Control))
	p.Control["md5sums"] = ""
	for _, f := range p.Files {
		if f.Content != "" {
			p.Control["md5sums"] += fmt.Sprintf("%x  %s\n", md5.Sum([]byte(f.Content)), f.Name)
		}
	}
	return p.Deb()
}

func start(t *testing.T) scripts.Session {
	runner, err := scripts.NewRunner(t.TempDir())
	disktest.Must(t, err)
	return systemtest.Start(t, runner)
}

func install(t *testing.T, system *tree.Tree, packages ...debtest.Package) (scripts.Session, error) {
	opts := dpkg.Options{Tree: system.Clone(), Recipe: recipe, Epoch: systemtest.Epoch, Session: start(t)}
	for _, p := range packages {
		name := filepath.Join(t.TempDir(), "file")
		disktest.Must(t, os.WriteFile(name, debOf(p), 0o644))
		file, err := deb.Open(name)
		disktest.Must(t, err)
		stream, err := file.Data()
		disktest.Must(t, err)
		data, err := io.ReadAll(stream)
		disktest.Must(t, err)
		disktest.Must(t, file.Close())
		disktest.Must(t, os.WriteFile(name, data, 0o644))
		described, err := dpkg.NewPackage(file.Control)
		disktest.Must(t, err)
		described.Data = func() (string, error) { return name, nil }
		opts.Packages = append(opts.Packages, described)
	}
	return opts.Session, dpkg.Install(t.Context(), opts)
}

// installWithDpkg is the oracle: dpkg alone, one package after the other.
func installWithDpkg(t *testing.T, system *tree.Tree, packages []debtest.Package) scripts.Session {
	session, err := install(t, system)
	disktest.Must(t, err)
	for _, p := range packages {
		disktest.Must(t, session.Add(maps.All(map[string]*tree.Node{"/next.deb": {Mode: 0o644, Content: tree.Bytes(debOf(p))}})))
		systemtest.Output(t, session, "dpkg --force-confold -i /next.deb; rm /next.deb")
	}
	return session
}

// Each layer is in an order in which dpkg can install it.
var layers = [][]debtest.Package{{
	{Name: "plain", Fields: []string{"Multi-Arch: same", "Provides: virtual (= 2)"}, Compression: debtest.XZ,
		Control: control{"conffiles": "/etc/plain.conf\n", "postinst": sh("cat /etc/plain.conf >/srv/plain; echo edited >/etc/plain.conf")},
		Files: files{
			text("etc/plain.conf", "one\n"), text("bin/merged", "x"), text("opt/doc/plain/manual", "x"), text("opt/doc/plain/copyright", "x"),
			text("opt/moves", "plain's"), text("opt/obsolete", "x"), link(tar.TypeLink, "opt/hard", "./opt/obsolete"), link(tar.TypeSymlink, "opt/soft", "moves"),
		}},
	{Name: "account", Control: control{"postinst": sh("echo late:x:777: >>/etc/group")}},
	{Name: "early", Fields: []string{"Pre-Depends: account, virtual (>= 2)"},
		Control: control{"preinst": sh("test ! -e /opt/early; cp /srv/plain /srv/early")},
		Files:   files{{Header: tar.Header{Name: "opt/early", Gname: "late", Gid: 1, Mode: 0o2755}, Content: "x"}}},
	{Name: "diverter", Control: control{"preinst": sh("for f in now later; do dpkg-divert --no-rename /opt/$f; done")}, Files: files{text("opt/now", "diverter's")}},
	{Name: "diverted", Fields: []string{"Depends: diverter"}, Files: files{text("opt/now", "diverted's")}},
	{Name: "linker", Files: files{text("opt/real/", ""), link(tar.TypeSymlink, "opt/alias", "real")}},
	{Name: "through", Fields: []string{"Depends: linker"}, Files: files{text("opt/alias/file", "x")}},
	{Name: "watcher", Control: control{"triggers": "interest-noawait /opt/watched\ninterest-noawait named\n", "postinst": sh(`for t in $2; do touch /srv/fired-${t##*/}; done`)}},
}, {
	{Name: "watched", Files: files{text("opt/watched/deep/file", "x")}},
	{Name: "activator", Control: control{"triggers": "activate-noawait named\n"}},
	{Name: "latecomer", Files: files{text("opt/later", "latecomer's")}},
	{Name: "plain", Version: "2", Fields: []string{"Multi-Arch: same", "Provides: virtual (= 2)"},
		Control: control{"conffiles": "/etc/plain.conf\n", "postinst": sh(`echo "from $2" >/srv/upgrade`)},
		Files:   files{text("etc/plain.conf", "two\n"), text("opt/moves", "plain's"), text("opt/doc/plain/copyright", "x")}},
	{Name: "replacer", Fields: []string{"Replaces: plain", "Pre-Depends: plain (>= 2)"}, Files: files{text("opt/moves", "replacer's")}},
}}

func TestSameAsDpkg(t *testing.T) {
	finish := func(session scripts.Session) (*tree.Tree, []string) {
		if audit := systemtest.Output(t, session, "dpkg --audit; rm /var/log/dpkg.log /var/lib/dpkg/*-old"); audit != "" {
			t.Error(audit)
		}
		result := systemtest.Export(t, session)
		for path, n := range result.All() { // only the times of the packages' own files mean anything
			if n.Mode.IsDir() || strings.HasPrefix(path, "/var/lib/dpkg/") {
				n.ModTime = systemtest.Epoch
			}
		}
		return result, disktest.Describe(t, result)
	}
	system := systemtest.Essential(t)
	for i, layer := range layers {
		_, want := finish(installWithDpkg(t, system, layer))
		backward := make([]debtest.Package, len(layer))
		for i, p := range layer {
			backward[len(layer)-1-i] = p
		}
		session, err := install(t, system, backward...)
		disktest.Must(t, err)
		var got []string
		if system, got = finish(session); !cmp.Equal(want, got) {
			t.Errorf("layer %d differs from dpkg's:\n%s", i, cmp.Diff(want, got))
		}
	}
	for path, want := range map[string]string{
		"/srv/early": "one\n", "/srv/upgrade": "from 1.0\n", "/srv/fired-watched": "", "/srv/fired-named": "",
		"/etc/plain.conf": "edited\n", "/opt/moves": "replacer's", "/opt/real/file": "x", "/opt/doc/plain/copyright": "x",
		"/opt/now": "diverter's", "/opt/now.distrib": "diverted's", "/opt/later.distrib": "latecomer's",
	} {
		if got, err := system.ReadFile(path); err != nil || !bytes.Equal(got, []byte(want)) {
			t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
		}
	}
}

func TestBadPackages(t *testing.T) {
	system := systemtest.Essential(t)
	bystander := debtest.Package{Name: "bystander", Control: control{"postinst": sh("echo unrelated")}, Files: files{text("opt/taken", "x")}}
	for _, c := range []struct {
		bad  debtest.Package
		want []string
	}{
		{debtest.Package{Control: control{"postinst": sh("echo no luck >&2; exit 7")}}, []string{`cannot install the package "bad"`, "no luck", "status 7"}},
		{debtest.Package{Control: control{"preinst": sh("echo too early; exit 1")}}, []string{`cannot install the package "bad"`, "too early"}},
		{debtest.Package{Files: files{text("opt/taken", "y")}}, []string{`cannot install the package "bad"`, "also in package bystander"}},
		{debtest.Package{Files: files{text("../outside", "x")}}, []string{`cannot unpack the package "bad"`, "leaves the root"}},
		{debtest.Package{Files: files{link(tar.TypeLink, "hard", "../../etc/passwd")}}, []string{`cannot unpack the package "bad"`, "leaves the root"}},
		{debtest.Package{Files: files{link(tar.TypeSymlink, "up", "../.."), text("up/file", "x")}}, []string{`cannot unpack the package "bad"`, "leaves the root"}},
	} {
		c.bad.Name, c.bad.Fields = "bad", []string{"Depends: bystander"}
		_, err := install(t, system, c.bad, bystander)
		for _, want := range c.want {
			if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "unrelated") {
				t.Errorf("got %s\nwant %q, and no other package's output", got, want)
			}
		}
	}
}
