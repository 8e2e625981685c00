package apt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/builder/internal/cache"
	"github.com/hatchery/hatchery/internal/hint"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks that an error, with its hint, holds each of the texts.
func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got := fmt.Sprintf("%v\nhint: %s", err, hint.Of(err)); err == nil || !strings.Contains(got, text) {
			t.Errorf("the error lacks %q:\n%s", text, got)
		}
	}
}

// newClient returns a client with an empty cache. Its snapshot service is an
// empty directory, so that no test can reach the real one by accident.
func newClient(t testing.TB) *Client {
	c, err := cache.Open(t.TempDir())
	must(t, err)
	return &Client{Cache: c, Mirrors: Mirrors{Snapshot: "file://" + t.TempDir()}}
}

// shorten changes one of the package's durations for a test that is not parallel.
func shorten(t *testing.T, duration *time.Duration, to time.Duration) {
	old := *duration
	*duration = to
	t.Cleanup(func() { *duration = old })
}

// pins returns the packages as sorted NAME=VERSION.
func pins(packages []*Package) []string {
	var texts []string
	for _, p := range packages {
		texts = append(texts, p.Name+"="+p.Version)
	}
	slices.Sort(texts)
	return texts
}

// catalogOf makes a catalog from entries such as "a 1; Depends: b | c".
func catalogOf(t testing.TB, entries ...string) *Catalog {
	var text, condensed strings.Builder
	for _, entry := range entries {
		fields := strings.Split(entry, "; ")
		name, version, _ := strings.Cut(fields[0], " ")
		fmt.Fprintf(&text, "Package: %s\nVersion: %s\nArchitecture: amd64\nFilename: a.deb\nSize: 1\nSHA256: %064d\n%s\n\n",
			name, version, 0, strings.Join(fields[1:], "\n"))
	}
	must(t, condense(&condensed, strings.NewReader(text.String())))
	return catalogOfIndex(newIndex(condensed.String()))
}

func catalogOfIndex(x *index) *Catalog {
	return &Catalog{architecture: "amd64", shelves: []shelf{{index: x}}, parsed: map[string][]*Package{}}
}
