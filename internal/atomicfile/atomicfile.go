// Package atomicfile replaces files so that a reader, or the next run after a
// crash, finds the old content or the new, and never a part.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/internal/inuse"
)

// Write has fill write a new file, and then puts that file in path's place.
// If fill or anything else fails, path is untouched and nothing is left behind.
func Write(path string, perm fs.FileMode, fill func(*os.File) error) error {
	dir, name := filepath.Split(path)
	temp := filepath.Join(dir, "."+name+"."+rand.Text()[:8]+".partial")
	f, err := os.OpenFile(temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = inuse.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// WriteFile is [Write] for content that is already in memory.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return Write(path, perm, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}
