package deb

import (
	"bytes"
	"fmt"
	"io"
)

// Plain returns an uncompressed .deb of a control archive and of what
// [Package.Data] gave, which spares dpkg decompressing it a second time.
func Plain(control Control, data *io.SectionReader) *io.SectionReader {
	head := bytes.NewBufferString(arMagic)
	writeHeader := func(name string, size int64) {
		fmt.Fprintf(head, "%-16s%-12d%-6d%-6d%-8o%-10d`\n", name, 0, 0, 0, 0o100644, size)
	}
	for _, m := range []struct {
		name    string
		content []byte
	}{{"debian-binary", []byte("2.0\n")}, {"control.tar", control.tar()}} {
		writeHeader(m.name, int64(len(m.content)))
		head.Write(m.content)
	}
	size := data.Size() &^ 1 // a tar is whole blocks, and ar would pad an odd byte after them
	writeHeader("data.tar", size)
	return io.NewSectionReader(prefixed{head.Bytes(), data}, 0, int64(head.Len())+size)
}

// prefixed reads as head, followed by rest.
type prefixed struct {
	head []byte
	rest io.ReaderAt
}

func (p prefixed) ReadAt(buffer []byte, offset int64) (int, error) {
	n := copy(buffer, p.head[min(offset, int64(len(p.head))):])
	if n == len(buffer) {
		return n, nil
	}
	more, err := p.rest.ReadAt(buffer[n:], offset+int64(n-len(p.head)))
	return n + more, err
}
