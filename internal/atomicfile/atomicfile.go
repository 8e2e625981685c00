// Package atomicfile replaces files so that a reader, or the next run after a
// crash, finds the old content or the new, and never a part.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hatchery/hatchery/internal/inuse"
)

const (
	suffix = ".partial"
	// abandonedAfter is how long an unfinished file lies unwritten before it is
	// taken for the remains of a killed process.
	abandonedAfter = 10 * time.Minute
)

// Write has fill write a new file, and then puts that file in path's place.
// If fill or anything else fails, path is untouched and nothing is left behind.
func Write(path string, perm fs.FileMode, fill func(*os.File) error) error {
	dir, name := filepath.Split(path)
	prefix := "." + name + "."
	removeAbandoned(filepath.Dir(path), prefix)
	temp := filepath.Join(dir, prefix+rand.Text()[:8]+suffix)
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

func removeAbandoned(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// WriteFile is [Write] for content that is already in memory.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return Write(path, perm, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}
