package hostfs

import (
	"errors"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

type dir struct{ *os.File }

func (w windowsFS) OpenDir(name string) (Dir, error) {
	f, err := w.root.Open(name)
	if err != nil {
		return nil, inUse(err)
	}
	return dir{f}, nil
}

// Sync does nothing: NTFS journals its directories.
func (dir) Sync() error { return nil }

// directoryRecord is FILE_ID_BOTH_DIR_INFO.
type directoryRecord struct {
	NextOffset, _ uint32
	_             [4]ticks
	_             [2]int64 // size, allocation
	Attributes    uint32
	NameBytes     uint32
	ReparseTag    uint32     // EaSize, unless this is a reparse point
	_             [13]uint16 // the short name
	FileID        uint64
	Name          [1]uint16
}

// Next reads the records itself, because ReadDir keeps their file ids private.
func (d dir) Next() ([]wire.Entry, error) {
	buf := new([batchSize/8 + 1]uint64) // aligned, with room for the last record's padding
	start := unsafe.Pointer(buf)
	err := windows.GetFileInformationByHandleEx(windows.Handle(d.Fd()), windows.FileIdBothDirectoryInfo, (*byte)(start), batchSize)
	if errors.Is(err, windows.ERROR_NO_MORE_FILES) || errors.Is(err, windows.ERROR_FILE_NOT_FOUND) {
		return nil, io.EOF
	}
	if err != nil {
		return nil, err
	}
	var entries []wire.Entry
	for r := (*directoryRecord)(start); ; r = (*directoryRecord)(unsafe.Add(unsafe.Pointer(r), r.NextOffset)) {
		if name := windows.UTF16ToString(unsafe.Slice(&r.Name[0], r.NameBytes/2)); name != "." && name != ".." {
			entries = append(entries, wire.Entry{Name: name, Qid: wire.Qid{Type: modeOf(r.Attributes, r.ReparseTag).Type(), ID: r.FileID}})
		}
		if r.NextOffset == 0 {
			return entries, nil
		}
	}
}
