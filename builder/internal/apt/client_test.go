package apt

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/recipes"
)

var hello = debtest.Package{Name: "hello", Version: "1:2.0+b1~x", Files: []debtest.File{debtest.Text("usr/bin/hello", "hi")}}

const inRelease, packagesGz = "dists/stable/InRelease", "dists/stable/main/binary-amd64/Packages.gz"

func publishHello(t *testing.T, s debtest.Suite) *debtest.Archive {
	archive := debtest.NewArchive(t.Cleanup)
	s.Packages = append(s.Packages, hello)
	archive.Publish(s)
	return archive
}

// getHello goes the whole way from the signature to the package's bytes.
func getHello(t *testing.T, client *Client, repository recipes.Repository) error {
	t.Helper()
	catalog, err := client.Catalog(t.Context(), []recipes.Repository{repository}, "amd64")
	if err != nil {
		return err
	}
	packages, err := Resolve(t.Context(), catalog, Request{Packages: []string{"hello"}})
	if err != nil {
		return err
	}
	path, err := client.Download(t.Context(), repository, packages[0].File, io.Discard)
	if err != nil {
		return err
	}
	if content, err := os.ReadFile(path); err != nil || !bytes.Equal(content, hello.Deb()) {
		t.Errorf("the download is not the package (%v)", err)
	}
	return nil
}

func TestKindsOfArchive(t *testing.T) {
	for summary, s := range map[string]debtest.Suite{
		"Debian's":        {Name: "stable", Compression: debtest.XZ, ByHash: true, Fields: []string{"Valid-Until: Thu, 01 Jan 2099 00:00:00 UTC"}},
		"Ubuntu's":        {Name: "noble", Compression: debtest.Zstd, ByHash: true, SHA512: true, Fields: []string{"Valid-Until: Thu,  1 Jan 2099  7:05:00 UTC"}},
		"a numeric zone":  {Name: "stable", Fields: []string{"Valid-Until: Thu, 01 Jan 2099 00:00:00 +0000"}},
		"flat":            {Name: "./"},
		"flat, and below": {Name: "amd64/", Compression: debtest.Plain},
		"Release.gpg":     {Name: "./", Detached: true},
	} {
		t.Run(summary, func(t *testing.T) {
			must(t, getHello(t, newClient(t), publishHello(t, s).Repository(s.Name)))
		})
	}
}

func TestListedIndexThatIsNotServed(t *testing.T) {
	// Release files also list forms that the mirror does not carry, and
	// Debian's security archive an index for "all" that is not meant to be read.
	zeros := strings.Repeat("0", 128)
	archive := publishHello(t, debtest.Suite{Fields: []string{
		"SHA512:", " " + zeros + " 9 main/binary-amd64/Packages.xz", " " + zeros + " 9 main/binary-all/Packages.xz",
	}})
	must(t, getHello(t, newClient(t), archive.Repository()))
}

func TestObjectStore(t *testing.T) {
	archive := publishHello(t, debtest.Suite{Name: "./", Detached: true})
	archive.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.Contains(r.RequestURI, "+") || archive.Get(r.URL.Path[1:]) == nil
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	must(t, getHello(t, newClient(t), archive.Repository("./")))
}

func TestOneGoodSignatureIsEnough(t *testing.T) {
	expired, current := debtest.NewExpiredKey(), debtest.NewKey()
	repository := publishHello(t, debtest.Suite{Signers: []*debtest.Key{debtest.NewKey(), expired, current}}).Repository()
	repository.Key = slices.Concat(expired.Public(), current.Public())
	must(t, getHello(t, newClient(t), repository))
	repository.Key = expired.Public()
	wantError(t, getHello(t, newClient(t), repository), "key expired", "clock")
}

func TestUnsignedTextIsIgnored(t *testing.T) {
	archive := publishHello(t, debtest.Suite{})
	extra := []byte("Suite: other\nValid-Until: Sat, 01 Jan 2000 00:00:00 UTC\n")
	archive.Put(inRelease, slices.Concat(extra, archive.Get(inRelease), extra))
	must(t, getHello(t, newClient(t), archive.Repository()))
}

func TestBadArchives(t *testing.T) {
	edit := func(name string, change func([]byte) []byte) func(*debtest.Archive) {
		return func(a *debtest.Archive) { a.Put(name, change(a.Get(name))) }
	}
	reword := func(b []byte) []byte { return bytes.Replace(b, []byte("Test"), []byte("Best"), 1) }
	flip := func(b []byte) []byte { b[len(b)/2] ^= 1; return b }
	remove := func([]byte) []byte { return nil }
	for _, test := range []struct {
		summary string
		suite   debtest.Suite
		damage  func(*debtest.Archive)
		want    string
	}{
		{"another key", debtest.Suite{Signers: []*debtest.Key{debtest.NewKey()}}, nil, "no signature by the recipe's key"},
		{"changed text", debtest.Suite{}, edit(inRelease, reword), "bad signature"},
		{"changed detached text", debtest.Suite{Detached: true}, edit("dists/stable/Release", reword), "bad signature"},
		{"no detached signature", debtest.Suite{Detached: true}, edit("dists/stable/Release.gpg", remove), "has no signature"},
		{"a login page", debtest.Suite{}, edit(inRelease, func([]byte) []byte { return []byte("<html>") }), "has no signature"},
		{"no suite", debtest.Suite{Name: "other"}, nil, "dists/stable/InRelease: not found"},
		{"another suite's release", debtest.Suite{Name: "old"}, func(a *debtest.Archive) { a.Put(inRelease, a.Get("dists/old/InRelease")) }, `is that of "old"`},
		{"expired", debtest.Suite{Fields: []string{"Valid-Until: Mon,  2 Jun 2025  1:00:00 UTC"}}, nil, "expired on 2025-06-02 01:00:00"},
		{"an unreadable date", debtest.Suite{Fields: []string{"Valid-Until: soon"}}, nil, `"soon" is not a date`},
		{"a changed index", debtest.Suite{}, edit(packagesGz, flip), "its digest is"},
		{"no index", debtest.Suite{}, edit(packagesGz, remove), "Packages.gz: not found"},
		{"a changed package", debtest.Suite{}, edit(hello.PoolPath(), flip), "its digest is sha256:"},
		{"a changed package, by SHA-512", debtest.Suite{SHA512: true}, edit(hello.PoolPath(), flip), "its digest is sha512:"},
		{"a truncated package", debtest.Suite{}, edit(hello.PoolPath(), func(b []byte) []byte { return b[:100] }), "truncated, with 100 of"},
		{"a longer package", debtest.Suite{}, edit(hello.PoolPath(), func(b []byte) []byte { return append(b, 0) }), "more than"},
		{"no package", debtest.Suite{}, edit(hello.PoolPath(), remove), "cannot download hello 1:2.0+b1~x"},
	} {
		t.Run(test.summary, func(t *testing.T) {
			archive, client := publishHello(t, test.suite), newClient(t)
			if test.damage != nil {
				test.damage(archive)
			}
			wantError(t, getHello(t, client, archive.Repository()), test.want)

			// Nothing of it stays in the cache to spoil the next build.
			archive.Publish(debtest.Suite{Packages: []debtest.Package{hello}})
			must(t, getHello(t, &Client{Cache: client.Cache}, archive.Repository()))
		})
	}
}

func TestMissingComponent(t *testing.T) {
	repository := publishHello(t, debtest.Suite{}).Repository()
	repository.Components = []string{"main", "contrib"}
	wantError(t, getHello(t, newClient(t), repository), `no component "contrib" for amd64`)
}

func TestIndexesAreReadOnce(t *testing.T) {
	archive, first := publishHello(t, debtest.Suite{}), newClient(t)
	for _, test := range []struct {
		client *Client
		want   []string
	}{
		{first, []string{inRelease, packagesGz}},
		{first, nil},
		{&Client{Cache: first.Cache}, []string{inRelease}},
		{&Client{Cache: first.Cache, Offline: true}, nil},
	} {
		catalog, err := test.client.Catalog(t.Context(), []recipes.Repository{archive.Repository()}, "amd64")
		must(t, err)
		if got := archive.Requests(); !slices.Equal(got, test.want) || len(catalog.versions("hello")) != 1 {
			t.Errorf("asked for %q, want %q; found %v", got, test.want, catalog.versions("hello"))
		}
	}

	// What one key has vouched for does not pass, from the cache, for another's.
	other := archive.Repository()
	other.Key = debtest.NewKey().Public()
	wantError(t, getHello(t, &Client{Cache: first.Cache, Offline: true}, other), "not in the cache", "without --offline")
	wantError(t, getHello(t, first, other), "no signature by the recipe's key")
}

func TestSuitesTogether(t *testing.T) {
	archive := debtest.NewArchive(t.Cleanup)
	archive.Publish(debtest.Suite{Packages: []debtest.Package{{Name: "a"}, {Name: "b"}, {Name: "c"}}})
	archive.Publish(debtest.Suite{Name: "security", Packages: []debtest.Package{{Name: "a", Version: "1.1"}, {Name: "c"}}})
	archive.Publish(debtest.Suite{Name: "backports", Fields: []string{"NotAutomatic: yes"}, Packages: []debtest.Package{{Name: "b", Version: "2"}, {Name: "d"}}})
	catalog, err := newClient(t).Catalog(t.Context(), []recipes.Repository{archive.Repository(), archive.Repository("security", "backports")}, "amd64")
	must(t, err)
	got, err := Resolve(t.Context(), catalog, Request{Packages: strings.Fields("a b c d")})
	must(t, err)
	if !slices.Equal(pins(got), strings.Fields("a=1.1 b=1.0 c=1.0 d=1.0")) || got[0].Repository != 1 || got[2].Repository != 0 {
		t.Errorf("got %v, with a from repository %d and c from %d", pins(got), got[0].Repository, got[2].Repository)
	}
}

func TestDates(t *testing.T) {
	want := time.Date(2026, time.April, 3, 5, 6, 7, 0, time.UTC)
	for _, text := range []string{"Fri, 03 Apr 2026 05:06:07 UTC", "Fri,  3 Apr 2026  5:06:07 UTC", "Fri, 03 Apr 2026 05:06:07 GMT", "Fri, 03 Apr 2026 07:06:07 +0200"} {
		if got, err := parseDate(text); err != nil || !got.Equal(want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
