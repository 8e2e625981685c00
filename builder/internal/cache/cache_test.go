package cache

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
)

// The digests of "abc", from FIPS 180-4's examples.
const (
	abc256 Digest = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	abc512 Digest = "sha512:ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a" +
		"2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"
)

var errBroken = errors.New("broken")

func open(t *testing.T, dir string) *Cache {
	t.Helper()
	c, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// writing returns a fill function that writes text, and then returns result.
func writing(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

// holds returns a check of what a method that gives a path has returned.
func holds(t *testing.T, want string) func(string, error) string {
	return func(path string, err error) string {
		t.Helper()
		got, readErr := os.ReadFile(path)
		if err != nil || string(got) != want {
			t.Errorf("got %q (%v, %v), want %q", got, err, readErr, want)
		}
		return path
	}
}

func damage(t *testing.T, path string) {
	if err := os.WriteFile(path, []byte("abd"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestDamageIsNoticedAndMended(t *testing.T) {
	c := open(t, t.TempDir())
	for _, d := range []Digest{abc256, abc512} {
		for range 2 {
			if _, ok := c.Get(d); ok {
				t.Errorf("%s is there, though missing or damaged", d)
			}
			path := holds(t, "abc")(c.Put(d, writing("abc", nil)))
			if got, ok := c.Get(d); !ok || got != path {
				t.Errorf("%s is at %q, want %q", d, got, path)
			}
			damage(t, path)
		}
	}
}

func TestFailureLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	_, err := c.Put(abc512, writing("abd", nil))
	if mismatch, ok := errors.AsType[*MismatchError](err); !ok || mismatch.Want != abc512 {
		t.Errorf("wrong content gives %v", err)
	}
	if _, err := c.Put(abc256, writing("abc", errBroken)); !errors.Is(err, errBroken) {
		t.Errorf("a failing fill gives %v", err)
	}
	if _, err := c.Put("sha256:../../x", writing("abc", nil)); err == nil {
		t.Error("a path passes for a digest")
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			t.Errorf("%s is left behind (%v)", path, err)
		}
		return err
	})
}

func TestKeys(t *testing.T) {
	c := open(t, t.TempDir())
	holds(t, "first")(c.Derive("key", writing("first", nil)))
	holds(t, "other")(c.Derive("../other", writing("other", nil)))
	if _, err := c.Remember("key", writing("lost", errBroken)); !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
	damage(t, holds(t, "first")(c.Derive("key", writing("unused", nil))))
	holds(t, "second")(c.Derive("key", writing("second", nil)))
	damage(t, c.keyPath("key"))
	holds(t, "third")(c.Derive("key", writing("third", nil)))
	holds(t, "fourth")(c.Remember("key", writing("fourth", nil)))
	holds(t, "fourth")(c.Derive("key", writing("unused", nil)))
}

func TestConcurrentBuilds(t *testing.T) {
	dir, large := t.TempDir(), strings.Repeat("x", 1<<20)
	var builds sync.WaitGroup
	for range 8 {
		c := open(t, dir)
		builds.Go(func() {
			for range 5 {
				holds(t, "abc")(c.Put(abc256, writing("abc", nil)))
				holds(t, large)(c.Remember("key", writing(large, nil)))
			}
		})
	}
	builds.Wait()
}

func TestSweep(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	aged := func(path string) string {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-2*staleAfter)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	if err := c.Keep("release", []byte("kept")); err != nil {
		t.Fatal(err)
	}
	kept, _ := c.Recall("release")
	stays := map[string]bool{
		holds(t, "running")(c.writePartial(writing("running", nil))):     true,
		aged(holds(t, "killed")(c.writePartial(writing("killed", nil)))): false,
		aged(holds(t, "abc")(c.Put(abc256, writing("abc", nil)))):        true,
		aged(holds(t, "kept")(kept, nil)):                                true,
		aged(holds(t, "used")(c.Remember("used", writing("used", nil)))): true,
		aged(holds(t, "idle")(c.Remember("idle", writing("idle", nil)))): false,
	}
	c.Recall("used")
	open(t, dir)
	for path, want := range stays {
		if content, err := os.ReadFile(path); (err == nil) != want {
			t.Errorf("%s holds %q (%v); should it stay: %v", path, content, err, want)
		}
	}
}

func TestUnusableDirectory(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	damage(t, file)
	if _, err := open(t, file).Put(abc256, writing("abc", nil)); !strings.Contains(hint.Of(err), "--cache") {
		t.Errorf("got %v, with the hint %q", err, hint.Of(err))
	}
}
