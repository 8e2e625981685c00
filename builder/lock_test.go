package builder

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/hatchery/hatchery/recipes"
)

// lockFixture is a lock as the first release wrote it. It must never change.
func lockFixture(t testing.TB) string {
	data, err := os.ReadFile("testdata/format1.lock.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n") // whatever the checkout did
}

func TestLockFormat1(t *testing.T) {
	recipe := &recipes.Recipe{Suite: "trixie", Architecture: "amd64", Packages: []string{"linux-image-amd64"}, Repositories: []recipes.Repository{
		{Archive: recipes.Debian, Suites: []string{"trixie", "trixie-updates"}, Components: []string{"main"}},
		{Archive: recipes.DebianSecurity, Suites: []string{"trixie-security"}, Components: []string{"main"}},
	}}
	clean := lockFixture(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		lock, err := decodeLock(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if err := lock.Fits(recipe); err != nil {
			t.Error(err)
		}
		if _, again := saveLock(t, lock); again != clean {
			t.Error(cmp.Diff(clean, again))
		}
		lock.Packages[0].Repository = 2
		wantRefusal(t, lock.Fits(recipe), "lacks the repository")
	}
}

func TestBadLocks(t *testing.T) {
	edited := func(old, with string) string { return strings.Replace(lockFixture(t), old, with, 1) }
	for text, want := range map[string]string{
		``:                                             "unexpected end",
		`{"name": "npm"}`:                              "it is not a lock",
		`{"layers": 7, "format": 2}`:                   "it has format 2, and this imgbuild knows only 1",
		edited(`"trixie",`, `"trixie"`):                "line 4:",
		edited(`1700000000`, `-1`):                     "out of range",
		edited(`"pool/`, `"../`):                       "leaves the repository",
		edited(`"layer": 0`, `"layer": 1`):             "there is no layer 1",
		edited(`"size": `, `"size": -`):                "needs a name, a version and a size",
		edited(`-6.12.122+deb13-`, `-`):                "listed twice",
		edited(` "digest": "sha256`, `"digest": "md5`): "not a SHA-256 or SHA-512 digest",
	} {
		_, err := decodeLock(strings.NewReader(text))
		wantRefusal(t, err, want)
	}
}

func FuzzLock(f *testing.F) {
	f.Add(lockFixture(f))
	f.Fuzz(func(t *testing.T, text string) {
		lock, err := decodeLock(strings.NewReader(text))
		if err != nil {
			return
		}
		_, written := saveLock(t, lock)
		if again, err := decodeLock(strings.NewReader(written)); err != nil || !cmp.Equal(lock, again) {
			t.Errorf("after writing and reading, the lock is %+v (%v)", again, err)
		}
	})
}
