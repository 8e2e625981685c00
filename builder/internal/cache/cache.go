// Package cache keeps downloads, and what is made from them, between builds.
//
// A file is named by its digest, appears only by a rename, and is hashed again
// whenever it is asked for. Concurrent builds therefore never wait for each
// other's downloads, and neither a crash nor a bad disk can make a later build
// use wrong bytes. What has no digest in advance is found through a key: see
// [Cache.Derive].
package cache

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hatchery/hatchery/internal/hint"
)

// How long files must lie untouched before they are removed. Downloads never
// are, since the archive may no longer have them.
const (
	// abandonedAfter is for unfinished files: the remains of a killed build.
	abandonedAfter = 6 * time.Hour
	// staleAfter is for what can be made again.
	staleAfter = 14 * 24 * time.Hour
)

// A Cache is a directory. It is safe for concurrent use, by processes too.
// The files whose paths it returns must not be changed.
type Cache struct {
	dir     string
	partial string // where files are written, before they get their names
}

// Open returns the cache in dir, or the user's if dir is empty. It creates
// nothing, so a cache that holds all that a build needs may be read-only.
func Open(dir string) (*Cache, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, hint.Wrap(fmt.Errorf("cannot find a place for the cache: %w", err), "name a directory with --cache")
		}
		dir = filepath.Join(base, "hatchery", "imgbuild")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the cache: %w", err)
	}
	// The directory is the user's to choose, so everything lies below a name
	// of our own, which is also the version of the layout.
	dir = filepath.Join(dir, "hatchery-v1")
	c := &Cache{dir, filepath.Join(dir, "partial")}
	sweep(c.partial, abandonedAfter)
	sweep(filepath.Join(c.made().dir, "sha256"), staleAfter)
	return c, nil
}

// Dir returns the directory that holds everything in the cache.
func (c *Cache) Dir() string { return c.dir }

// made returns the part of the cache for what is made rather than downloaded.
func (c *Cache) made() *Cache { return &Cache{filepath.Join(c.dir, "made"), c.partial} }

func (c *Cache) path(d Digest) string {
	algorithm, hex := d.Split()
	return filepath.Join(c.dir, algorithm, hex)
}

func sweep(dir string, after time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > after {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Get returns the path of the content that d names, if it is there and intact.
func (c *Cache) Get(d Digest) (path string, ok bool) {
	if d.Check() != nil {
		return "", false
	}
	f, err := os.Open(c.path(d))
	if err != nil {
		return "", false
	}
	defer f.Close()
	algorithm, _ := d.Split()
	m := newMeter(algorithm)
	if _, err := io.Copy(m, f); err != nil || m.digest() != d {
		return "", false
	}
	_ = os.Chtimes(f.Name(), time.Time{}, time.Now()) // keeps it from being swept
	return f.Name(), true
}

// Put stores what fill writes, and returns its path. If that is not the
// content that want names, it stores nothing and returns a [MismatchError].
func (c *Cache) Put(want Digest, fill func(io.Writer) error) (string, error) {
	if err := want.Check(); err != nil {
		return "", err
	}
	if _, err := c.store(want, fill); err != nil {
		return "", err
	}
	return c.path(want), nil
}

// store is Put, but takes any content if want is empty.
func (c *Cache) store(want Digest, fill func(io.Writer) error) (Digest, error) {
	algorithm, _ := want.Split()
	m := newMeter(algorithm)
	partial, err := c.writePartial(func(w io.Writer) error { return fill(io.MultiWriter(w, m)) })
	if err != nil {
		return "", err
	}
	defer os.Remove(partial)
	got := m.digest()
	if want != "" && got != want {
		return "", &MismatchError{got, want}
	}
	return got, c.publish(partial, c.path(got), func() bool {
		_, ok := c.Get(got)
		return ok
	})
}

// writePartial does not sync: a file that a power cut tears fails its digest.
func (c *Cache) writePartial(fill func(io.Writer) error) (string, error) {
	if err := os.MkdirAll(c.partial, 0o755); err != nil {
		return "", unwritable(err)
	}
	f, err := os.CreateTemp(c.partial, "")
	if err != nil {
		return "", unwritable(err)
	}
	w := bufio.NewWriterSize(f, 256<<10)
	if err = fill(w); err == nil {
		err = errors.Join(w.Flush(), f.Chmod(0o644))
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}

// publish renames partial to path, unless the same is there already. It never
// replaces a good file, because on Windows that fails while another build reads
// it, and makes that build's own opening of it fail.
func (c *Cache) publish(partial, path string, same func() bool) error {
	if same() {
		return nil
	}
	lock := flock.New(c.partial+".lock", flock.SetPermissions(0o644))
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), lock.Lock()); err != nil {
		return unwritable(err)
	}
	defer lock.Close()
	if same() {
		return nil
	}
	return unwritable(os.Rename(partial, path))
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return hint.Wrap(fmt.Errorf("cannot write to the cache: %w", err), "name another directory with --cache")
}
