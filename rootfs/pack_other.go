//go:build !linux

package rootfs

import (
	"io"
	"os"
)

func bulkWriter(f *os.File) (w io.WriterAt, done func()) { return f, func() {} }
