package cpio

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/cavaliergopher/cpio"
)

const (
	// MaxFirstFile is the most content that [FirstFile] returns.
	MaxFirstFile = 64 << 10
	// maxSearch is how far into an archive, unpacked, FirstFile looks.
	maxSearch = 1 << 20
)

// FirstFile returns the first regular file of an archive, which may be
// compressed with gzip. A file longer than [MaxFirstFile] is cut off there.
func FirstFile(r io.Reader) (Entry, error) {
	entry, err := firstFile(bufio.NewReader(r))
	if err != nil {
		return Entry{}, fmt.Errorf("cannot find a file in the cpio archive: %w", err)
	}
	return entry, nil
}

func firstFile(in *bufio.Reader) (Entry, error) {
	var plain io.Reader = in
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		zip, err := gzip.NewReader(in)
		if err != nil {
			return Entry{}, err
		}
		plain = zip
	}
	for archive := cpio.NewReader(io.LimitReader(plain, maxSearch)); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return Entry{}, errors.New("it ends before any")
		} else if err != nil {
			return Entry{}, err
		}
		if h.Mode&cpio.ModeType != cpio.TypeReg || h.Size < 0 {
			continue
		}
		data := make([]byte, min(h.Size, MaxFirstFile))
		_, err = io.ReadFull(archive, data)
		return Entry{Name: h.Name, Mode: fs.FileMode(h.Mode) & fs.ModePerm, Data: data}, err
	}
}
