package rootfs

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// An eagerFile starts writing to the disk while the rest of the image is still
// being made, which leaves little for the final fsync to wait for.
type eagerFile struct {
	*os.File
	waiting int // bytes written since the last start
}

const eagerBytes = 8 << 20

func newEagerFile(f *os.File) io.WriterAt { return &eagerFile{File: f} }

func (f *eagerFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	if f.waiting += n; f.waiting >= eagerBytes {
		f.waiting = 0
		_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // fsync reports any failure
	}
	return n, err
}
