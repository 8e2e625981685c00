// Package source reads what a user asks to have packed: a directory, or a tar
// archive that may be compressed.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
)

// Files are a tree, and the open files that its content lies in.
type Files struct {
	Tree    *tree.Tree
	archive *os.File
	spool   *os.File
}

// Open reads the directory or archive called name, or for "-" an archive on
// standard input. out is the image to come: it is never a part of the tree, and
// its disk takes the content of a compressed archive until Close.
func Open(ctx context.Context, name, out string) (*Files, error) {
	f := &Files{}
	var err error
	if info, statErr := os.Stat(name); name != "-" && statErr == nil && info.IsDir() {
		err = f.readDir(ctx, name, out)
	} else {
		err = f.readArchive(ctx, name, out)
	}
	if err == nil {
		err = checkLinks(f.Tree)
	}
	if err != nil {
		f.Close()
		if errors.Is(err, tree.ErrEscapes) {
			err = hint.Wrap(err, "remove that entry, or make it point inside the tree")
		}
		return nil, err
	}
	return f, nil
}

// Close releases the content of the tree.
func (f *Files) Close() {
	if f.archive != nil {
		f.archive.Close()
	}
	if f.spool != nil {
		f.spool.Close()
		os.Remove(f.spool.Name())
	}
}

func (f *Files) readDir(ctx context.Context, dir, out string) (err error) {
	step := progress.Start(ctx, "Reading the directory", 0)
	defer step.Done()
	if f.Tree, err = tree.ReadDir(ctx, dir); err != nil {
		return errors.Unwrap(err) // the caller names the directory
	}
	// An earlier image in the directory would otherwise go into the next.
	if inside, err := filepath.Rel(realPath(dir), filepath.Join(realPath(filepath.Dir(out)), filepath.Base(out))); err == nil && filepath.IsLocal(inside) {
		return f.Tree.Remove(filepath.ToSlash(inside))
	}
	return nil
}

// realPath returns the absolute path of a directory, free of links if it exists.
func realPath(dir string) string {
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// checkLinks refuses a symbolic link that climbs above the root: in the image
// it would quietly name another file than it did. An absolute link starts
// at the root of the image.
func checkLinks(t *tree.Tree) error {
	for name, n := range t.All() {
		if n.Mode&fs.ModeSymlink == 0 || !strings.Contains(n.Target, "..") {
			continue
		}
		if _, err := t.Resolve(name); errors.Is(err, tree.ErrEscapes) {
			return fmt.Errorf("cannot keep the link from %q to %q: %w", name, n.Target, tree.ErrEscapes)
		}
	}
	return nil
}
