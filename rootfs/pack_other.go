//go:build !linux

package rootfs

import (
	"io"
	"os"
)

func newEagerFile(f *os.File) io.WriterAt { return f }
