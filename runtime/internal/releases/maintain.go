package releases

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/runtime/internal/seal"
)

// State says what a file in the cache is good for.
type State string

// The states of a file.
const (
	// Current files belong to the current release of some key.
	Current State = "current"
	// Superseded files serve only guests that booted before an update.
	Superseded State = "superseded"
	// Partial files are downloads that the next fetch resumes.
	Partial State = "partial"
	// Damaged is the verdict of [Cache.Verify] on a file that has changed.
	Damaged State = "damaged"
)

// An Entry is a file in the cache. Its size is the one that it has there.
type Entry struct {
	File
	State State `json:"state"`
	// Version and From name the release of a current file.
	Version string `json:"version,omitempty"`
	From    string `json:"from,omitempty"`
}

// List returns every file in the cache, by name.
func (c *Cache) List() ([]Entry, error) {
	owners, err := c.owners()
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for sub, state := range map[string]State{"files": Superseded, "partial": Partial} {
		paths, err := c.paths(sub)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			digest, name, _ := strings.Cut(filepath.Base(path), "-")
			info, err := os.Stat(path)
			if err != nil || len(digest) != 2*sha256.Size {
				continue // just moved by another process, or not ours
			}
			e := Entry{File: File{release.File{Name: name, Size: info.Size(), SHA256: digest}, path}, State: state}
			if owner := owners[path]; owner != nil {
				e.State, e.Version, e.From = Current, owner.Manifest.Version, owner.From
			}
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.State, b.State), cmp.Compare(a.Path, b.Path))
	})
	return entries, nil
}

// owners maps the path of each file of a current release to that release.
func (c *Cache) owners() (map[string]*record, error) {
	paths, err := c.paths("keys")
	if err != nil {
		return nil, err
	}
	owners := map[string]*record{}
	for _, path := range paths {
		if filepath.Ext(path) != ".json" {
			continue
		}
		var r record
		if _, err := readRecord(path, &r); err != nil {
			return nil, err
		}
		for _, f := range slices.Concat(r.Manifest.Images, r.Manifest.Assets) {
			owners[c.file(f).Path] = &r
		}
	}
	return owners, nil
}

// Verify reads every complete file, and returns them all, with the state
// [Damaged] for those that no longer have their digest. No boot uses those again.
func (c *Cache) Verify(ctx context.Context) ([]Entry, error) {
	entries, err := c.List()
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.State == Partial })
	for i, e := range entries {
		if err := check(ctx, e.File); errors.Is(err, errDamaged) {
			entries[i].State = Damaged
			_ = seal.Break(e.Path) // in a store that cannot be written, no guest boots anyway
		} else if err != nil {
			return nil, fmt.Errorf("cannot verify %s: %w", e.Name, err)
		}
	}
	return entries, nil
}

// Prune deletes the files that are not [Current], or with all every file, but
// spares the paths in inUse. It returns what it deleted, even with an error.
func (c *Cache) Prune(ctx context.Context, inUse []string, all bool) ([]Entry, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	entries, err := c.List()
	if err != nil {
		return nil, err
	}
	removed := []Entry{}
	for _, e := range entries {
		if e.State == Current && !all || slices.ContainsFunc(inUse, e.isAt) {
			continue
		}
		if failure := remove(e.Path); failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot prune %s: %w", e.Name, failure))
		} else {
			removed = append(removed, e)
		}
	}
	return removed, err
}

// isAt reports whether path is f's, however it spells the store's directory.
func (f File) isAt(path string) bool { return filepath.Base(path) == filepath.Base(f.Path) }

var errDamaged = errors.New("it no longer has its digest")

func check(ctx context.Context, f File) error { return copyChecked(ctx, "Checking", io.Discard, f) }

// copyChecked writes f to w, and fails if it was not what its digest says.
func copyChecked(ctx context.Context, title string, w io.Writer, f File) error {
	in, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer in.Close()
	defer context.AfterFunc(ctx, func() { _ = in.Close() })()
	step := progress.StartBytes(ctx, title+" "+f.Name, f.Size)
	defer step.Done()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, sum, step), in); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if hex.EncodeToString(sum.Sum(nil)) != f.SHA256 {
		return errDamaged
	}
	return nil
}
