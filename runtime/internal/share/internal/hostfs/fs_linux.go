package hostfs

import (
	"os"
	"path"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// HasUnixModes reports whether the FS of this system keeps modes, symbolic
// links and every name by itself.
const HasUnixModes = true

type linuxFS struct {
	root   *os.Root
	device uint64 // of the top directory
}

// Open returns the tree below root, which it takes over.
func Open(root *os.Root) (FS, error) {
	info, err := root.Stat(".")
	if err != nil {
		return nil, err
	}
	return &linuxFS{root, info.Sys().(*syscall.Stat_t).Dev}, nil
}

func translate(e syscall.Errno) wire.Errno { return wire.Errno(e) }

func (l *linuxFS) Close() error { return l.root.Close() }

// pin returns a descriptor that identifies the file, or the link itself,
// without opening it: no driver runs and no FIFO waits.
func (l *linuxFS) pin(name string) (*file, error) {
	f, err := l.root.OpenFile(name, unix.O_PATH, 0)
	return &file{f, l}, err
}

// pinned runs do on the file, which no rename can swap meanwhile.
func (l *linuxFS) pinned(name string, do func(*file) error) error {
	f, err := l.pin(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return do(f)
}

// inParent runs do with name's directory and its last element.
func (l *linuxFS) inParent(name string, do func(dir int, base string) error) error {
	dir, err := l.root.OpenFile(path.Dir(name), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	return do(int(dir.Fd()), path.Base(name))
}

func (l *linuxFS) Stat(name string) (wire.Attr, error) {
	info, err := l.root.Lstat(name)
	if err != nil {
		return wire.Attr{}, err
	}
	return l.attr(info), nil
}

func (l *linuxFS) Chmod(name string, perm wire.Mode) error {
	return l.pinned(name, func(f *file) error { return f.Chmod(perm) })
}

func (l *linuxFS) Chtimes(name string, atime, mtime *time.Time) error {
	return l.pinned(name, func(f *file) error { return f.Chtimes(atime, mtime) })
}

func (l *linuxFS) Open(name string, access Access) (opened File, err error) {
	err = l.pinned(name, func(f *file) error {
		opened, err = f.reopen(access)
		return err
	})
	return opened, err
}

func (l *linuxFS) Create(name string, perm wire.Mode) (File, error) {
	created, err := l.root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, os.FileMode(perm&0o777))
	if err != nil {
		return nil, err
	}
	// The guest has applied its umask, so undo ours, where modes can be set at all.
	f := &file{created, l}
	_ = f.Chmod(perm)
	return f, nil
}

func (l *linuxFS) Make(name string, mode wire.Mode) error {
	err := l.inParent(name, func(dir int, base string) error {
		switch mode.Type() {
		case wire.Directory:
			return unix.Mkdirat(dir, base, uint32(mode&0o777))
		case wire.FIFO, wire.Socket:
			return unix.Mknodat(dir, base, uint32(mode.Type()|mode&0o777), 0)
		}
		return wire.EPERM
	})
	if err == nil {
		_ = l.Chmod(name, mode.Perm()|wire.SetGID) // as in Create; an inherited SetGID stays
	}
	return err
}

func (l *linuxFS) Symlink(name, target string) error { return l.root.Symlink(target, name) }

func (l *linuxFS) Readlink(name string) (string, error) { return l.root.Readlink(name) }

func (l *linuxFS) Link(from, to string) error {
	return l.pinned(from, func(f *file) error {
		a, err := f.Stat()
		if err != nil {
			return err
		}
		// A second name would keep a device or a set-id program within reach
		// after the host's user has deleted the first.
		if kind := a.Mode.Type(); kind == unix.S_IFCHR || kind == unix.S_IFBLK || a.Mode&setID != 0 {
			return wire.EPERM
		}
		return l.inParent(to, func(dir int, base string) error {
			return unix.Linkat(unix.AT_FDCWD, f.procPath(), dir, base, unix.AT_SYMLINK_FOLLOW)
		})
	})
}

// Rename does not use the Root's own, which will not replace an empty directory.
func (l *linuxFS) Rename(from, to string) error {
	return l.inParent(from, func(fromDir int, fromBase string) error {
		return l.inParent(to, func(toDir int, toBase string) error {
			return unix.Renameat(fromDir, fromBase, toDir, toBase)
		})
	})
}

func (l *linuxFS) Remove(name string, isDir bool) error {
	return l.inParent(name, func(dir int, base string) error {
		if isDir {
			return unix.Unlinkat(dir, base, unix.AT_REMOVEDIR)
		}
		return unix.Unlinkat(dir, base, 0)
	})
}

func (l *linuxFS) Space() (wire.Space, error) {
	var s unix.Statfs_t
	err := l.pinned(".", func(f *file) error { return unix.Fstatfs(int(f.Fd()), &s) })
	return wire.Space{
		BlockSize: uint32(s.Frsize), Blocks: s.Blocks, Free: s.Bfree, Available: s.Bavail,
		Files: s.Files, FreeFiles: s.Ffree,
	}, err
}
