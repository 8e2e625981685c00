package hostfs

import (
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

const setID = wire.SetUID | wire.SetGID

// A file is a descriptor, either open or only pinned.
type file struct {
	*os.File
	fs *linuxFS
}

// procPath names this very file, even if it is a link or has been deleted,
// for the calls that do not take a pinned descriptor.
func (f *file) procPath() string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }

func (f *file) Stat() (wire.Attr, error) {
	info, err := f.File.Stat()
	if err != nil {
		return wire.Attr{}, err
	}
	return f.fs.attr(info), nil
}

func (f *file) reopen(access Access) (File, error) {
	a, err := f.Stat()
	if err == nil {
		err = RequireRegular(a.Mode)
	}
	if err != nil {
		return nil, err
	}
	opened, err := os.OpenFile(f.procPath(), access.flags(), 0)
	if err != nil {
		return nil, err
	}
	// The kernel drops set-id bits at a write, but not at one by root.
	if access.Has(Write) && a.Mode&setID != 0 {
		if err := f.Chmod(a.Mode.Perm()); err != nil {
			opened.Close()
			return nil, err
		}
	}
	return &file{opened, f.fs}, nil
}

func (f *file) Chmod(perm wire.Mode) error {
	a, err := f.Stat()
	if err != nil {
		return err
	}
	allowed := wire.Sticky | 0o777
	switch a.Mode.Type() {
	case wire.Directory:
		allowed |= a.Mode & wire.SetGID // the host's way of sharing it with a group
	case wire.Link:
		return wire.EOPNOTSUPP
	case unix.S_IFCHR, unix.S_IFBLK:
		return wire.EPERM
	}
	if perm&allowed == a.Mode.Perm() {
		return nil
	}
	return unix.Chmod(f.procPath(), uint32(perm&allowed))
}

func (f *file) Chtimes(atime, mtime *time.Time) error {
	return unix.UtimesNano(f.procPath(), []unix.Timespec{timespec(atime), timespec(mtime)})
}

func timespec(t *time.Time) unix.Timespec {
	if t == nil {
		return unix.Timespec{Nsec: unix.UTIME_OMIT}
	}
	return unix.Timespec{Sec: t.Unix(), Nsec: int64(t.Nanosecond())}
}

func (l *linuxFS) attr(info fs.FileInfo) wire.Attr {
	s := info.Sys().(*syscall.Stat_t)
	return wire.Attr{
		ID: l.id(s.Dev, s.Ino), Mode: wire.Mode(s.Mode), Size: s.Size, Blocks: s.Blocks,
		Links: uint64(s.Nlink), //nolint:unconvert // narrower on arm64
		Atime: time.Unix(s.Atim.Unix()), Mtime: time.Unix(s.Mtim.Unix()), Ctime: time.Unix(s.Ctim.Unix()),
	}
}

// id is the inode number, scrambled for filesystems that are mounted inside the
// share: the guest sees one device, on which their numbers would collide.
func (l *linuxFS) id(device, inode uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return inode ^ (device^l.device)*goldenRatio
}
