package vhdx

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
)

// A dyingFile loses power at one write, which it tears. Of the earlier writes
// that were not synced, it may lose all.
type dyingFile struct {
	memFile
	writesLeft int
	synced     []byte // nil if nothing is to be lost
}

var errPower = errors.New("the power is off")

func (f *dyingFile) WriteAt(p []byte, offset int64) (int, error) {
	if f.writesLeft--; f.writesLeft >= 0 {
		return f.memFile.WriteAt(p, offset)
	}
	if f.synced != nil {
		f.data = f.synced
	}
	_, _ = f.memFile.WriteAt(p[:min(len(p), sectorSize)], offset)
	return 0, errPower
}

func (f *dyingFile) Sync() error {
	if f.synced != nil {
		f.synced = append(f.synced[:0], f.data...)
	}
	return nil
}

func TestGrowSurvivesACrashAtAnyWrite(t *testing.T) {
	testenv.Heavy(t)
	const oldSize = 3 * gib
	for _, size := range []int64{9 * gib, 300 * gib} { // the second moves the table
		fills := []fill{{0, 9, 1}, {oldSize - pageSize, pageSize, 2}}
		start := newDisk(t, oldSize, fill{0, 9, 1}, fill{oldSize - 1, 1, 9})
		start.log(0, entry{entryHeader{Sequence: 1}, pages(fills[1].bytes(), 6*mib-pageSize)})
		for _, forgetful := range []bool{false, true} {
			t.Run(fmt.Sprint(size/gib, " GiB, forgetful ", forgetful), func(t *testing.T) {
				for writes, err := 0, errPower; err != nil; writes++ {
					file := &dyingFile{memFile: memFile{bytes.Clone(start.data)}, writesLeft: writes}
					if forgetful {
						file.synced = bytes.Clone(start.data)
					}
					if err = Grow(file, int64(len(file.data)), size); err != nil && !errors.Is(err, errPower) {
						t.Fatal(err)
					}
					if got := wantFills(t, &file.memFile, fills...).Size(); got != size && (got != oldSize || err == nil) {
						t.Fatalf("after %d writes the size is %d", writes, got)
					}
					must(t, Grow(&file.memFile, int64(len(file.data)), size))
					wantFills(t, &file.memFile, append(fills, fill{size - mib, mib, 0})...)
					if err == nil {
						disktest.CheckVHDX(t, file.save(t), size)
					}
				}
			})
		}
	}
}

func TestQEMUReplaysOurLog(t *testing.T) {
	for writes := 0; ; writes++ {
		file := &dyingFile{memFile: *newDisk(t, gib, fill{0, 9, 1}), writesLeft: writes}
		if Grow(file, int64(len(file.data)), 300*gib) == nil {
			t.Fatal("the log was never open")
		}
		if d, err := file.open(); err == nil && d.Dirty() {
			path := file.save(t)
			disktest.Run(t, "qemu-io", "-c", "write -P 2 299G 4k", path)
			qemuReads(t, path, fill{0, 9, 1}, fill{299 * gib, 4096, 2})
			return
		}
	}
}

func TestGrowRefuses(t *testing.T) {
	for size, want := range map[int64]string{mib: "cannot shrink", gib + 1: "whole sectors", 2 * MaxSize: "at most 16 TiB"} {
		file := newDisk(t, gib)
		err := Grow(file, int64(len(file.data)), size)
		if err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(file.data, newDisk(t, gib).data) {
			t.Errorf("to %d: got %v, want %q and no change", size, err, want)
		}
	}
}
