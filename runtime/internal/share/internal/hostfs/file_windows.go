package hostfs

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

type file struct {
	*os.File
	access Access
}

// fileBasicInfo is FILE_BASIC_INFO.
type fileBasicInfo struct {
	Created, Accessed, Written, Changed ticks
	Attributes                          uint32
	_                                   uint32
}

// fileAttributeTagInfo is FILE_ATTRIBUTE_TAG_INFO.
type fileAttributeTagInfo struct{ Attributes, ReparseTag uint32 }

func query[T any](f file, class uint32) (info T, err error) {
	err = windows.GetFileInformationByHandleEx(windows.Handle(f.Fd()), class, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return info, err
}

func (f file) Stat() (wire.Attr, error) {
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info); err != nil {
		return wire.Attr{}, err
	}
	basic, err := query[fileBasicInfo](f, windows.FileBasicInfo)
	var tag fileAttributeTagInfo
	if err == nil && info.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		tag, err = query[fileAttributeTagInfo](f, windows.FileAttributeTagInfo)
	}
	if basic.Changed == 0 { // FAT has no such time
		basic.Changed = basic.Written
	}
	size := int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow)
	return wire.Attr{
		ID:    uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		Mode:  modeOf(info.FileAttributes, tag.ReparseTag),
		Links: uint64(info.NumberOfLinks), Size: size, Blocks: (size + 511) / 512,
		Atime: basic.Accessed.time(), Mtime: basic.Written.time(), Ctime: basic.Changed.time(),
		Remote: isRemote(info.FileAttributes),
	}, err
}

func (f file) Chmod(perm wire.Mode) error { return f.File.Chmod(os.FileMode(perm & 0o777)) }

func (f file) Chtimes(atime, mtime *time.Time) error {
	info := fileBasicInfo{Accessed: ticksOf(atime), Written: ticksOf(mtime)}
	return windows.SetFileInformationByHandle(windows.Handle(f.Fd()), windows.FileBasicInfo, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
}

// Sync does nothing for a reader, whom Windows does not let flush.
func (f file) Sync() error {
	if !f.access.Has(Write) {
		return nil
	}
	return f.File.Sync()
}
