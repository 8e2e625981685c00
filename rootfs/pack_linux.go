package rootfs

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// A directFile sends large writes straight to the disk. Filling the page cache
// would cost more than making the image, and leave it all for fsync to wait for.
type directFile struct {
	cached, direct *os.File
}

const minDirectWrite = 256 << 10

// bulkWriter returns the fastest way to fill f, and a function to call when done.
func bulkWriter(f *os.File) (w io.WriterAt, done func()) {
	direct, err := os.OpenFile(f.Name(), os.O_WRONLY|syscall.O_DIRECT, 0)
	if err != nil { // not every filesystem can
		return f, func() {}
	}
	return directFile{f, direct}, func() { direct.Close() } // the fsync of f covers both
}

func (f directFile) WriteAt(p []byte, offset int64) (int, error) {
	if len(p) >= minDirectWrite {
		// EINVAL means that the write is not aligned as this disk wants.
		if n, err := f.direct.WriteAt(p, offset); !errors.Is(err, syscall.EINVAL) {
			return n, err
		}
	}
	return f.cached.WriteAt(p, offset)
}
