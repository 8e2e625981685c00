//go:build linux && amd64

package scripts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/hint"
)

const workPattern = "hatchery-root-*"

// A workDir is a private directory that holds a session's root. It is locked
// while in use, which tells it from one that a killed build has left.
type workDir struct {
	path string
	lock *os.File
}

func (d *workDir) root() string   { return filepath.Join(d.path, "root") }
func (d *workDir) parent() string { return filepath.Dir(d.path) }

func newWorkDir(work string) (*workDir, error) {
	d := &workDir{}
	if err := d.create(work); err != nil {
		err = fmt.Errorf("cannot work in %q: %w", work, errors.Join(err, d.remove()))
		return nil, hint.Wrap(err, "name another directory with --work")
	}
	return d, nil
}

func (d *workDir) create(work string) (err error) {
	if work, err = filepath.Abs(work); err != nil {
		return err
	}
	if err := os.MkdirAll(work, 0o755); err != nil {
		return err
	}
	removeAbandoned(work)
	if d.path, err = os.MkdirTemp(work, workPattern); err != nil {
		return err
	}
	if d.lock, err = lockDir(d.path, unix.LOCK_EX); err != nil {
		return err
	}
	// Neither the group nor the ACL of the host's directory may be inherited.
	_ = unix.Removexattr(d.path, "system.posix_acl_default")
	if err := errors.Join(os.Chmod(d.path, 0o700), os.Mkdir(d.root(), 0o700), os.Chmod(d.root(), 0o755)); err != nil {
		return err
	}
	var fsys unix.Statfs_t
	if err := unix.Statfs(d.path, &fsys); err != nil {
		return err
	} else if fsys.Flags&unix.ST_NOEXEC != 0 {
		return errors.New("its filesystem is mounted noexec")
	}
	if _, err := os.Lstat(filepath.Join(d.path, "ROOT")); err == nil {
		return errors.New("its filesystem ignores the case of names")
	}
	return nil
}

func lockDir(path string, how int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), how); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func removeAbandoned(work string) {
	names, _ := fs.Glob(os.DirFS(work), workPattern)
	for _, name := range names {
		d := &workDir{path: filepath.Join(work, name)}
		// One that has no root yet is about to be locked.
		var st unix.Stat_t
		if unix.Lstat(d.path, &st) != nil || int(st.Uid) != os.Geteuid() || unix.Lstat(d.root(), &st) != nil {
			continue
		}
		if d.lock, _ = lockDir(d.path, unix.LOCK_EX|unix.LOCK_NB); d.lock != nil {
			_ = d.remove()
		}
	}
}

func (d *workDir) remove() error {
	defer d.lock.Close()
	if d.path == "" {
		return nil
	}
	d.removeBulk()
	if os.RemoveAll(d.path) == nil {
		return nil
	}
	// Outside the namespace, the modes of directories bind their owner.
	_ = filepath.WalkDir(d.path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(d.path)
}

// removeBulk removes what lies deep in the root, many directories at a time:
// freeing each may wait for the disk. It follows no link, and may leave things.
func (d *workDir) removeBulk() {
	const depth, atOnce = 4, 16 // as deep as /usr/share/nodejs/npm
	var group errgroup.Group
	group.SetLimit(atOnce)
	_ = filepath.WalkDir(d.root(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || strings.Count(path[len(d.root()):], "/") < depth {
			return nil
		}
		group.Go(func() error { return os.RemoveAll(path) })
		return fs.SkipDir
	})
	_ = group.Wait()
}
