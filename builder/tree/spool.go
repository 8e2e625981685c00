package tree

import (
	"bytes"
	"context"
	"io"
	"os"
)

// A spooler keeps, in one file, content that cannot be read twice where it is.
// It leaves holes for long runs of zeros.
type spooler struct {
	file    *os.File
	written int64  // where buf belongs in file
	buf     []byte // not yet written
}

const spoolBuffer = 256 << 10

var spoolZeros [spoolBuffer]byte

func newSpooler(file *os.File) *spooler {
	return &spooler{file: file, buf: make([]byte, 0, spoolBuffer)}
}

// add copies size bytes of r. The result can be read after finish.
func (s *spooler) add(ctx context.Context, r io.Reader, size int64) (Content, error) {
	content := Section(s.file, s.written+int64(len(s.buf)), size)
	for size > 0 {
		if err := ctx.Err(); err != nil {
			return Content{}, err
		}
		start := len(s.buf)
		s.buf = s.buf[:min(int64(start)+size, spoolBuffer)]
		n, err := io.ReadFull(r, s.buf[start:])
		if err == nil && len(s.buf) == spoolBuffer {
			err = s.flush()
		}
		if err != nil {
			return Content{}, err
		}
		size -= int64(n)
	}
	return content, nil
}

func (s *spooler) flush() (err error) {
	if !bytes.Equal(s.buf, spoolZeros[:len(s.buf)]) {
		_, err = s.file.WriteAt(s.buf, s.written)
	}
	s.written += int64(len(s.buf))
	s.buf = s.buf[:0]
	return err
}

func (s *spooler) finish() error {
	if err := s.flush(); err != nil || s.written == 0 {
		return err
	}
	return s.file.Truncate(s.written)
}
