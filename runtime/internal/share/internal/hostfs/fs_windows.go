package hostfs

import (
	"crypto/rand"
	"errors"
	"os"
	"path"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// HasUnixModes reports whether the FS of this system keeps modes, symbolic
// links and every name by itself. This one takes only names that Windows
// allows, knows one permission (a file's read-only attribute, as 0o200), makes
// no special files, and reads links as Windows spells them.
const HasUnixModes = false

type windowsFS struct{ root *os.Root }

// Open returns the tree below root, which it takes over.
func Open(root *os.Root) (FS, error) { return windowsFS{root}, nil }

func (w windowsFS) Close() error { return w.root.Close() }

// pinned runs do on the file, or the link or junction itself, opened for its
// attributes alone. That works on a file that another program has locked, and
// does not download a cloud placeholder.
func (w windowsFS) pinned(name string, access uint32, do func(file) error) error {
	parent, err := w.root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	defer parent.Close()
	base := path.Base(name)
	if base == "." {
		base = "" // the directory itself
	}
	objectName, err := windows.NewNTUnicodeString(base)
	if err != nil {
		return err
	}
	object := windows.OBJECT_ATTRIBUTES{
		RootDirectory: windows.Handle(parent.Fd()), ObjectName: objectName, Attributes: windows.OBJ_CASE_INSENSITIVE,
	}
	object.Length = uint32(unsafe.Sizeof(object))
	var h windows.Handle
	err = windows.NtCreateFile(&h, access|windows.FILE_READ_ATTRIBUTES|windows.SYNCHRONIZE, &object, new(windows.IO_STATUS_BLOCK), nil, 0,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, windows.FILE_OPEN,
		windows.FILE_OPEN_REPARSE_POINT|windows.FILE_OPEN_FOR_BACKUP_INTENT|windows.FILE_SYNCHRONOUS_IO_NONALERT, 0, 0)
	if status, ok := errors.AsType[windows.NTStatus](err); ok {
		if status == windows.STATUS_DELETE_PENDING {
			return wire.ENOENT
		}
		return status.Errno()
	}
	f := file{File: os.NewFile(uintptr(h), name)}
	defer f.Close()
	return do(f)
}

func (w windowsFS) Stat(name string) (a wire.Attr, err error) {
	err = w.pinned(name, 0, func(f file) error {
		a, err = f.Stat()
		return err
	})
	return a, err
}

func (w windowsFS) Chmod(name string, perm wire.Mode) error {
	return w.pinned(name, windows.FILE_WRITE_ATTRIBUTES, func(f file) error { return f.Chmod(perm) })
}

func (w windowsFS) Chtimes(name string, atime, mtime *time.Time) error {
	return w.pinned(name, windows.FILE_WRITE_ATTRIBUTES, func(f file) error { return f.Chtimes(atime, mtime) })
}

func (w windowsFS) Open(name string, access Access) (File, error) {
	a, err := w.Stat(name)
	if err == nil {
		err = RequireRegular(a.Mode)
	}
	if err != nil {
		return nil, err
	}
	return w.open(name, access, 0)
}

func (w windowsFS) Create(name string, _ wire.Mode) (File, error) {
	return w.open(name, Read|Write, os.O_CREATE|os.O_EXCL)
}

func (w windowsFS) open(name string, access Access, flags int) (File, error) {
	f, err := w.root.OpenFile(name, access.flags()|flags, 0o666)
	if err != nil {
		return nil, inUse(err)
	}
	return file{f, access}, nil
}

func (w windowsFS) Make(name string, mode wire.Mode) error {
	if mode.Type() != wire.Directory {
		return wire.EPERM
	}
	return w.root.Mkdir(name, 0o777)
}

// Symlink always fails: a real link needs Developer Mode, and would point the
// host's programs wherever the guest likes.
func (windowsFS) Symlink(_, _ string) error { return wire.EPERM }

func (w windowsFS) Readlink(name string) (string, error) { return w.root.Readlink(name) }

func (w windowsFS) Link(from, to string) error { return inUse(w.root.Link(from, to)) }

func (w windowsFS) Rename(from, to string) error {
	source, err := w.Stat(from)
	if err != nil {
		return err
	}
	target, err := w.Stat(to)
	replaces := err == nil && target.ID != source.ID // else at most the case changes
	if source.Mode.Type() == wire.Directory {
		return w.renameDir(from, to, replaces)
	}
	if replaces && target.Mode.Type() == wire.Directory {
		return wire.EISDIR
	}
	err = w.root.Rename(from, to)
	if replaces && errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		err = w.replaceInSteps(from, to)
	}
	return inUse(err)
}

// renameDir has to delete the empty directory that it replaces.
func (w windowsFS) renameDir(from, to string, replaces bool) error {
	if replaces {
		if err := w.Remove(to, true); err != nil {
			return err
		}
	}
	err := w.root.Rename(from, to)
	if err != nil && replaces {
		_ = w.root.Mkdir(to, 0o777)
	}
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return ErrInUse // how Windows says that something below is open
	}
	return inUse(err)
}

// replaceInSteps replaces a file that can be renamed and deleted but not
// replaced at once: a read-only one, or an open one on a volume without POSIX
// semantics.
func (w windowsFS) replaceInSteps(from, to string) error {
	aside := path.Join(path.Dir(to), ".hatchery-"+rand.Text())
	if err := w.root.Rename(to, aside); err != nil {
		return err
	}
	if err := w.root.Rename(from, to); err != nil {
		return errors.Join(err, w.root.Rename(aside, to))
	}
	_ = w.root.Remove(aside) // a running program stays
	return nil
}

func (w windowsFS) Remove(name string, isDir bool) error {
	a, err := w.Stat(name)
	switch found := a.Mode.Type() == wire.Directory; {
	case err != nil:
		return err
	case found && !isDir:
		return wire.EISDIR
	case !found && isDir:
		return wire.ENOTDIR
	}
	return inUse(w.root.Remove(name))
}

func (w windowsFS) Space() (wire.Space, error) {
	dir, err := windows.UTF16PtrFromString(w.root.Name() + `\`)
	if err != nil {
		return wire.Space{}, err
	}
	const block = 4096
	var available, total, free uint64
	err = windows.GetDiskFreeSpaceEx(dir, &available, &total, &free)
	return wire.Space{BlockSize: block, Blocks: total / block, Free: free / block, Available: available / block}, err
}
