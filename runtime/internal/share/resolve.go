package share

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
)

// Resolve returns the directory that sharing dir would expose: absolute, free
// of symbolic links, and never wider than what was asked for. It refuses
// anything but a directory, the root of a filesystem, and a directory that
// holds the store or lies in it. The store need not exist yet.
func Resolve(dir, store string) (string, error) {
	refuse := func(reason error, remedy string) (string, error) {
		return "", hint.Wrap(fmt.Errorf(`cannot share "%s": %w`, dir, reason), "%s", remedy)
	}
	if dir == "" {
		return refuse(errors.New("the path is empty"), "name a directory")
	}
	resolved, err := realPath(dir)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(resolved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse(fs.ErrNotExist, "create the directory, or correct its path")
	case err != nil:
		return refuse(err, "check the path, and that you may read the directory")
	case !info.IsDir():
		return refuse(errors.New("it is not a directory"), "put it in a directory of its own and share that, or copy it in with \"runtime cp\"")
	case isRoot(resolved):
		return refuse(errors.New("it is the root of a filesystem"), "share only the directory that the guest needs")
	case isKernelInterface(resolved):
		return refuse(errors.New("it holds the kernel's controls, not files"), "copy what the guest needs to a directory, and share that")
	case Contains(resolved, store):
		return refuse(fmt.Errorf(`it holds the store "%s"`, store), "share a directory further down, or move the store elsewhere with HATCHERY_HOME")
	case Contains(store, resolved):
		return refuse(fmt.Errorf(`it lies in the store "%s"`, store), "move the directory out of the store")
	}
	return resolved, nil
}

// isRoot reports whether dir is the top of a drive, of a network share or of
// the file tree, under that name or as a bind mount.
func isRoot(dir string) bool {
	return sameFile(dir, filepath.VolumeName(dir)+string(filepath.Separator))
}

// Contains reports whether path is dir or lies below it, once symbolic links
// are resolved. Directories are compared by identity, so neither letter case
// nor a second name for dir hides the answer. Path need not exist.
func Contains(dir, path string) bool {
	for path = nearestExisting(path); path != ""; path = parent(path) {
		if sameFile(dir, path) {
			return true
		}
	}
	return false
}

// nearestExisting returns the real path of the first of path and its
// ancestors that exists, or "". A dangling link counts as its target, which is
// where a file of that name would be created.
func nearestExisting(path string) string {
	const maxLinks = 40
	for links := 0; path != ""; {
		if resolved, err := realPath(path); err == nil {
			return resolved
		}
		link := trimSeparators(path)
		dir, _ := filepath.Split(link)
		if target, err := os.Readlink(link); err == nil && links < maxLinks {
			links++
			if path = target; !filepath.IsAbs(target) {
				path = dir + target
			}
			continue
		}
		path = parent(path)
	}
	return ""
}

// parent returns the directory above path, or "" at the top. Unlike
// [filepath.Dir] it keeps "..", whose meaning depends on the links before it.
func parent(path string) string {
	path = trimSeparators(path)
	if path == "." || path == filepath.VolumeName(path) {
		return ""
	}
	dir, _ := filepath.Split(path)
	return cmp.Or(dir, ".")
}

func trimSeparators(path string) string {
	return strings.TrimRightFunc(path, func(r rune) bool { return r == '/' || r == filepath.Separator })
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
