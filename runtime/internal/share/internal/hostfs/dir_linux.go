package hostfs

import (
	"encoding/binary"
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

type dir struct {
	*os.File
	fs     *linuxFS
	device uint64
}

func (l *linuxFS) OpenDir(name string) (Dir, error) {
	f, err := l.root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, err
	}
	return &dir{f, l, info.Sys().(*syscall.Stat_t).Dev}, nil
}

// Next reads the kernel's records itself, because ReadDir gives an entry's
// inode number only at the price of a stat.
func (d *dir) Next() ([]wire.Entry, error) {
	var buf [batchSize]byte
	n, err := unix.Getdents(int(d.Fd()), buf[:])
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, io.EOF
	}
	var entries []wire.Entry
	var layout unix.Dirent
	for rest := buf[:n]; len(rest) > 0; {
		record := rest[:binary.NativeEndian.Uint16(rest[unsafe.Offsetof(layout.Reclen):])]
		rest = rest[len(record):]
		if name := unix.ByteSliceToString(record[unsafe.Offsetof(layout.Name):]); name != "." && name != ".." {
			entries = append(entries, wire.Entry{Name: name, Qid: wire.Qid{
				Type: wire.Mode(record[unsafe.Offsetof(layout.Type)]) << 12,
				ID:   d.fs.id(d.device, binary.NativeEndian.Uint64(record)),
			}})
		}
	}
	return entries, nil
}
