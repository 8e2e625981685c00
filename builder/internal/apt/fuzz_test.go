package apt

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hatchery/hatchery/internal/debtest"
)

func FuzzIndex(f *testing.F) {
	const file = "Architecture: all\nFilename: ./a.deb\nSize: 1\nSHA256: 0000000000000000000000000000000000000000000000000000000000000000\n"
	f.Add("Package: a\nVersion: 1:1-1\nDepends: v (>= 1) | c:any,\n b\n" + file + "\nPackage: b\nVersion: 2\nProvides: v (= 1)\nBreaks: a (<< 1)\n" + file)
	f.Add("Package: a\r\nEssential: yes\r\n \r\n#\r\n x")
	f.Fuzz(func(t *testing.T, text string) {
		var condensed strings.Builder
		if condense(&condensed, strings.NewReader(text)) != nil {
			return
		}
		set, err := Resolve(t.Context(), catalogOfIndex(newIndex(condensed.String())), Request{Packages: []string{"a"}})
		if err == nil && !consistent(set, nil) {
			t.Errorf("%v is inconsistent", pins(set))
		}
		for _, p := range set {
			if !fs.ValidPath(p.Path) || p.Digest.Check() != nil || p.Size <= 0 {
				t.Errorf("%+v is not fit for a lock", p.File)
			}
		}
	})
}

func FuzzRelease(f *testing.F) {
	f.Add([]byte("Suite: stable\nValid-Until: Thu,  1 Jan 2099  7:05:00 UTC\nSHA256:\n " + strings.Repeat("a", 64) + " 5 main/Packages\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := parseRelease(text)
		if err != nil {
			return
		}
		for name, b := range r.files {
			if b.size < 0 || b.digest.Check() != nil {
				t.Errorf("%q is %+v", name, b)
			}
		}
	})
}

func FuzzSignature(f *testing.F) {
	// Each fuzzing process has its own key, so another's seed is a stranger's.
	archive := debtest.NewArchive(f.Cleanup)
	archive.Publish(debtest.Suite{})
	key := archive.Key.Public()
	genuine, err := verifyInline(archive.Get(inRelease), key)
	must(f, err)
	f.Add(archive.Get(inRelease))
	f.Fuzz(func(t *testing.T, signed []byte) {
		if text, err := verifyInline(signed, key); err == nil && !bytes.Equal(text, genuine) {
			t.Errorf("accepted %q", text)
		}
	})
}

func FuzzHostSources(f *testing.F) {
	f.Add([]byte(classicSources))
	f.Add([]byte(modernSources))
	f.Fuzz(func(t *testing.T, text []byte) {
		host := fstest.MapFS{"etc/apt/sources.list": {Data: text}, "etc/apt/sources.list.d/a.sources": {Data: text}}
		if address := readHostSources(host).mirror("debian"); address != "" && !usable(address) {
			t.Errorf("chose %q", address)
		}
	})
}
