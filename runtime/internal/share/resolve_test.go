package share

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/hint"
)

func wantRefusal(t *testing.T, dir, store, reason string) {
	t.Helper()
	got, err := Resolve(dir, store)
	if err == nil || !strings.Contains(err.Error(), reason) || hint.Of(err) == "" {
		t.Errorf("Resolve(%q) = %q, %v, hint %q; want a refusal with %q and a hint", dir, got, err, hint.Of(err), reason)
	}
}

func TestResolve(t *testing.T) {
	f := newDirectories(t)
	base, separator := filepath.Dir(f.dir), string(filepath.Separator)
	t.Chdir(f.outside)
	for _, dir := range []string{f.dir, f.dir + separator, filepath.Join("..", "a, é")} {
		got, err := Resolve(dir, f.dir+"-store")
		must(t, err)
		equal(t, "Resolve of "+dir, got, f.dir)
	}
	wantRefusal(t, "", f.state, "empty")
	wantRefusal(t, "nothing", f.state, "does not exist")
	wantRefusal(t, "secret", f.state, "not a directory")
	wantRefusal(t, filepath.VolumeName(base)+separator, f.state, "root of a filesystem")
	wantRefusal(t, base, filepath.Join(f.state, "not", "yet"), "holds the store")
	wantRefusal(t, ".", "relative-store", "holds the store")
	wantRefusal(t, f.dir, f.dir, "holds the store")
	wantRefusal(t, f.dir, base, "lies in the store")
}

func TestContains(t *testing.T) {
	f := newDirectories(t)
	upper := strings.ToUpper(f.outside)
	_, err := os.Stat(upper)
	ignoresCase := err == nil
	for path, want := range map[string]bool{
		f.outside:                              true,
		filepath.Join(f.outside, "secret"):     true,
		filepath.Join(f.outside, "not", "yet"): true,
		filepath.Join(upper, "secret"):         ignoresCase,
		f.outside + "2":                        false,
		f.outside + "/..":                      false,
		f.dir:                                  false,
		"":                                     false,
	} {
		equal(t, "contains "+path, Contains(f.outside, path), want)
	}
}
