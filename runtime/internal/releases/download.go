package releases

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/runtime/internal/seal"
)

// headroom is the space that must be left over, for the indexes and the record.
const headroom = 32 * bytesize.MiB

func (c *Cache) staged(f File) string {
	return filepath.Join(c.dir, "partial", filepath.Base(f.Path))
}

// download puts files in the cache: all of them, or none. After an
// interruption it leaves its work to resume from, and after a refusal nothing.
func (c *Cache) download(ctx context.Context, rel *release.Release, files []File) (total release.Transfer, err error) {
	if len(files) == 0 {
		return total, ctx.Err()
	}
	var needed int64
	for _, f := range files {
		needed += f.Size
		if info, err := os.Stat(c.staged(f)); err == nil {
			needed -= min(info.Size(), f.Size)
		}
	}
	if err := c.checkSpace(c.dir, needed); err != nil {
		return total, hint.Wrap(fmt.Errorf("cannot fetch release %s: %w", rel.Manifest.Version, err),
			`free some space, for instance with "runtime images prune", or move the store with HATCHERY_HOME`)
	}
	reuse, err := c.paths("files")
	if err != nil {
		return total, err
	}
	for _, f := range files {
		transfer, err := rel.Fetch(ctx, f.Name, c.staged(f), reuse)
		if errors.Is(err, release.ErrRefused) {
			for _, f := range files {
				err = errors.Join(err, remove(c.staged(f)))
			}
		}
		if err != nil {
			return total, err
		}
		total.Downloaded += transfer.Downloaded
		total.Reused += transfer.Reused
		reuse = append(reuse, c.staged(f))
	}
	for _, f := range files {
		if err := admit(c.staged(f), f.Path); err != nil {
			return total, fmt.Errorf("cannot put %s in the image cache: %w", f.Name, err)
		}
	}
	return total, nil
}

// admit moves a checked file to its place. Only a damaged copy can be there,
// which a guest that has it open keeps.
func admit(staged, path string) error {
	if err := remove(path); err != nil {
		return hint.Wrap(err, "stop the guests that use the damaged copy, then pull again")
	}
	if err := os.Rename(staged+release.IndexSuffix, path+release.IndexSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(staged, path); err != nil {
		return err
	}
	return errors.Join(seal.Apply(path), os.Chmod(path, 0o444))
}

// remove deletes a file and its index, where they exist.
func remove(path string) error {
	for _, path := range []string{path, path + release.IndexSuffix} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// paths returns the files in one of the cache's directories, less the indexes.
func (c *Cache) paths(sub string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(c.dir, sub))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the image cache: %w", err)
	}
	var paths []string
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), release.IndexSuffix) {
			paths = append(paths, filepath.Join(c.dir, sub, e.Name()))
		}
	}
	return paths, nil
}

func (c *Cache) checkSpace(dir string, needed int64) error {
	free, err := c.free(dir)
	if err == nil && free < needed+headroom {
		err = fmt.Errorf("it needs %s in %s, and %s is free", bytesize.Format(needed+headroom), dir, bytesize.Format(free))
	}
	return err
}
