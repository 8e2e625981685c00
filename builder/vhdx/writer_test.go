package vhdx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
)

// qemuReads fails the test unless QEMU finds these bytes.
func qemuReads(t *testing.T, path string, fills ...fill) {
	t.Helper()
	args := []string{"-r", "-f", "vhdx", path}
	for _, f := range fills {
		args = append(args, "-c", fmt.Sprintf("read -P %d %d %d", f.value, f.offset, f.length))
	}
	disktest.Run(t, "qemu-io", args...)
}

func TestBlocksBeyondTheFirstChunk(t *testing.T) {
	const size = 200*gib + sectorSize // its table takes two MiB, and its last block one sector
	fills := []fill{{size - 512, 512, 1}, {4*gib - 5, 10, 2}, {0, 1, 3}, {8 * gib, mib, 4}, {5 * gib, 2 * mib, 0}}
	file := newDisk(t, size, fills...)
	d := wantFills(t, file, fills...)
	want := map[int64]int64{0: mib, 4*gib - mib: mib, 4 * gib: mib, 8 * gib: mib, size - 512: 512}
	if got := maps.Collect(d.Stored()); !maps.Equal(got, want) || len(file.data) != 10*mib {
		t.Errorf("a file of %d bytes stores %v, want %v", len(file.data), got, want)
	}
	if d.Size() != size || d.ID() != [16]byte{1, 2, 3} || d.Dirty() || d.Fixed() {
		t.Errorf("read back as %+v", d.metadata)
	}
	if n, err := d.ReadAt(make([]byte, 2), size-1); n != 1 || !errors.Is(err, io.EOF) {
		t.Errorf("across the end: read %d, %v", n, err)
	}
	path := file.save(t)
	disktest.CheckVHDX(t, path, size)
	qemuReads(t, path, fills...)
}

func TestRandomWrites(t *testing.T) {
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		want := make([]byte, sectorSize*(1+r.IntN(20000)))
		var fills []fill
		for range r.IntN(12) {
			offset := r.IntN(len(want))
			f := fill{int64(offset), r.IntN(min(len(want)-offset, 2*mib)), byte(r.IntN(3))}
			copy(want[offset:], f.bytes())
			fills = append(fills, f)
		}
		path := newDisk(t, int64(len(want)), fills...).save(t)
		disktest.CheckVHDX(t, path, int64(len(want)))
		if got, err := os.ReadFile(disktest.Raw(t, path)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("seed %d: qemu-img reads another disk (%v)", seed, err)
		}
	}
}

func TestWriterRefuses(t *testing.T) {
	for _, size := range []int64{-512, 0, 513, MaxSize + 512} {
		if _, err := NewWriter(&memFile{}, size); err == nil {
			t.Errorf("made a disk of %d bytes", size)
		}
	}
	w, err := NewWriter(&memFile{}, mib)
	must(t, err)
	for _, offset := range []int64{-1, mib - 1, 1<<63 - 1} {
		if _, err := w.WriteAt([]byte{1, 2}, offset); err == nil {
			t.Errorf("wrote at %d", offset)
		}
	}
}
