package tree

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// Content says where the bytes of a regular file are. The zero value is an
// empty file.
type Content struct {
	size   int64
	offset int64
	source source
}

// A source opens what a Content is a section of. The closer may be nil.
type source interface {
	open(size int64) (io.ReaderAt, io.Closer, error)
}

// Bytes is content held in memory. The caller must not change data afterwards.
func Bytes(data []byte) Content { return Section(bytes.NewReader(data), 0, int64(len(data))) }

// Section is size bytes of r, starting at offset. r must stay open for as long
// as the tree is used.
func Section(r io.ReaderAt, offset, size int64) Content {
	return Content{size: size, offset: offset, source: shared{r}}
}

type shared struct{ io.ReaderAt }

func (s shared) open(int64) (io.ReaderAt, io.Closer, error) { return s.ReaderAt, nil, nil }

// HostFile is the content of a file of the host, which is open only while it
// is read. Opening it fails if by then it has another size.
func HostFile(path string, size int64) Content { return Content{size: size, source: hostPath(path)} }

type hostPath string

func (p hostPath) open(size int64) (io.ReaderAt, io.Closer, error) {
	f, err := os.OpenFile(string(p), openFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	if now, err := f.Seek(0, io.SeekEnd); err != nil || now != size {
		f.Close()
		return nil, nil, fmt.Errorf("%q has changed since it was listed", string(p))
	}
	return f, f, nil
}

// Size returns the length in bytes, holes included.
func (c Content) Size() int64 { return c.size }

// Open returns a reader of the content, which the caller must close.
func (c Content) Open() (*Reader, error) {
	if c.size == 0 {
		return &Reader{SectionReader: io.NewSectionReader(bytes.NewReader(nil), 0, 0)}, nil
	}
	r, closer, err := c.source.open(c.size)
	if err != nil {
		return nil, err
	}
	return &Reader{io.NewSectionReader(r, c.offset, c.size), closer}, nil
}

// ReadAll returns the content in memory.
func (c Content) ReadAll() ([]byte, error) {
	r, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, c.size)
	_, err = io.ReadFull(r, data)
	return data, err
}

// A Reader reads a [Content].
type Reader struct {
	*io.SectionReader
	closer io.Closer
}

// SkipHole returns how far from offset the content is known to be zeros
// without reading it: the offset of the next data, or the size.
func (r *Reader) SkipHole(offset int64) int64 {
	outer, base, size := r.Outer()
	if f, ok := outer.(*os.File); ok {
		return min(nextData(f, base+offset)-base, size)
	}
	return offset
}

// Close releases the reader.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}
