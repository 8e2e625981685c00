package vhdx

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
)

// Where a Writer puts things. The payload follows the table, whose length
// depends on the size of the disk.
const (
	logOffset      = 1 * mib
	metadataOffset = 2 * mib
	batOffset      = 3 * mib
)

// A Writer makes a dynamic VHDX with blocks of 1 MiB. The disk starts as zeros,
// and a block enters the file when something else is first written to it. The
// same calls in the same order give the same file.
//
// A Writer is not safe for concurrent use.
type Writer struct {
	geometry
	file    io.WriterAt
	bat     bat
	end     int64 // of the last block
	written int64 // the file's length so far
}

// NewWriter starts a disk of size bytes in file, which must be empty. The file
// is not a VHDX until [Writer.Finish] has returned.
func NewWriter(file io.WriterAt, size int64) (*Writer, error) {
	g := geometry{size: size, blockSize: mib, sectorSize: sectorSize}
	if err := g.checkSize(); err != nil {
		return nil, fmt.Errorf("cannot make a VHDX: %w", err)
	}
	return &Writer{geometry: g, file: file, bat: bat{}.extend(g, 0), end: batOffset + roundUp(g.batLength(), mib)}, nil
}

// WriteAt writes to the virtual disk.
func (w *Writer) WriteAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 || offset > w.size-int64(len(p)) {
		return 0, errors.New("cannot write beyond the end of the virtual disk")
	}
	for n < len(p) {
		index, within := w.index(offset/mib), offset%mib
		part := p[n:min(len(p), n+int(mib-within))]
		if !w.bat.get(index).present() && !isZero(part) {
			w.bat.set(index, batEntry(w.end)|statePresent)
			w.end += mib
		}
		if e := w.bat.get(index); e.present() {
			if err := w.put(part, e.offset()+within); err != nil {
				return n, err
			}
		}
		n, offset = n+len(part), offset+int64(len(part))
	}
	return n, nil
}

func (w *Writer) put(p []byte, offset int64) error {
	w.written = max(w.written, offset+int64(len(p)))
	_, err := w.file.WriteAt(p, offset)
	return err
}

// FileSize returns how long the file will be if nothing more is written.
func (w *Writer) FileSize() int64 { return w.end }

// Finish completes the file. The guest sees id as the identity of the disk, so
// disks that one VM has at the same time should differ in it.
func (w *Writer) Finish(id [16]byte) (err error) {
	put := func(p []byte, offset int64) {
		if err == nil {
			err = w.put(p, offset)
		}
	}
	put(w.bat, batOffset)
	if w.written < w.end { // Hyper-V wants the last block whole
		put([]byte{0}, w.end-1)
	}
	put(metadata{geometry: w.geometry, id: id}.encode(), metadataOffset)

	regions := encodeRegions([]region{
		{ID: regionBAT, Offset: batOffset, Length: uint32(roundUp(w.batLength(), mib)), Required: 1},
		{ID: regionMetadata, Offset: metadataOffset, Length: mib, Required: 1},
	})
	derived := sha256.Sum256(id[:])
	h := header{
		Signature: headerSignature, Version: 1, LogOffset: logOffset, LogLength: mib,
		FileWriteID: guid(derived[:16]), DataWriteID: guid(derived[16:]),
	}
	for i := range 2 {
		h.Sequence++
		put(regions, regionTableOffsets[i])
		put(h.encode(), headerOffsets[i])
	}
	put(append([]byte(fileSignature), encode(utf16.Encode([]rune("Hatchery")))...), 0)
	return err
}
