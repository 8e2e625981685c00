package vhdx

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
)

const gib = 1 << 30

var must = disktest.Must

// memFile is a file in memory.
type memFile struct{ data []byte }

func (f *memFile) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func (f *memFile) WriteAt(p []byte, offset int64) (int, error) {
	f.data = pad(f.data, max(len(f.data), int(offset)+len(p)))
	return copy(f.data[offset:], p), nil
}

func (f *memFile) Truncate(size int64) error {
	f.data = pad(f.data, max(len(f.data), int(size)))[:size]
	return nil
}

func (f *memFile) Sync() error { return nil }

func (f *memFile) open() (*Disk, error) { return Open(f, int64(len(f.data))) }

func (f *memFile) save(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "disk.vhdx")
	must(t, os.WriteFile(path, f.data, 0o600))
	return path
}

func load(t testing.TB, path string) *memFile {
	data, err := os.ReadFile(path)
	must(t, err)
	return &memFile{data}
}

// A fill is bytes of one value on a disk.
type fill struct {
	offset int64
	length int
	value  byte
}

func (f fill) bytes() []byte { return bytes.Repeat([]byte{f.value}, f.length) }

func newDisk(t testing.TB, size int64, fills ...fill) *memFile {
	file := &memFile{}
	w, err := NewWriter(file, size)
	must(t, err)
	for _, f := range fills {
		_, err := w.WriteAt(f.bytes(), f.offset)
		must(t, err)
	}
	must(t, w.Finish([16]byte{1, 2, 3}))
	if w.FileSize() != int64(len(file.data)) {
		t.Errorf("FileSize is %d for a file of %d bytes", w.FileSize(), len(file.data))
	}
	return file
}

func wantFills(t testing.TB, file *memFile, fills ...fill) *Disk {
	t.Helper()
	d, err := file.open()
	must(t, err)
	for _, f := range fills {
		got, err := io.ReadAll(io.NewSectionReader(d, f.offset, int64(f.length)))
		if err != nil || !bytes.Equal(got, f.bytes()) {
			t.Errorf("the disk does not hold %+v (%v)", f, err)
		}
	}
	return d
}

// setHeaders changes both headers.
func (f *memFile) setHeaders(change func(*header)) {
	for _, offset := range headerOffsets {
		h := decode[header](f.data[offset:])
		change(&h)
		copy(f.data[offset:], h.encode())
	}
}
