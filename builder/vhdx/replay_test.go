package vhdx

import (
	"bytes"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
)

// log opens the log, and writes entries one after another from offset on.
func (f *memFile) log(offset int, entries ...entry) {
	f.setHeaders(func(h *header) { h.LogID = guid{7} })
	for _, e := range entries {
		e.LogID[0] ^= 7
		for _, b := range e.encode() {
			f.data[logOffset+offset%mib] = b
			offset++
		}
	}
}

func TestReplaysTheLogOfQEMU(t *testing.T) {
	path := newDisk(t, 9*gib, fill{0, 9, 1}).save(t)
	disktest.Crash(t, path, "write -P 2 5G 8k", 5*gib)
	file := load(t, path)
	before := bytes.Clone(file.data)
	fills := []fill{{0, 9, 1}, {5 * gib, 8192, 2}}
	if !wantFills(t, file, fills...).Dirty() || !bytes.Equal(file.data, before) {
		t.Error("the disk is not called dirty, or reading has changed it")
	}
	file.setHeaders(func(h *header) { h.LogID = guid{} })
	wantFills(t, file, fill{5 * gib, 8192, 0}) // so the data was in the log alone

	file.data = before
	must(t, Grow(file, int64(len(file.data)), 10*gib))
	path = file.save(t)
	disktest.CheckVHDX(t, path, 10*gib)
	qemuReads(t, path, fills...)
}

func TestActiveSequence(t *testing.T) {
	const block, two = 4 * mib, 2 * pageSize // an entry with one page takes two
	set := func(sequence uint64, tail uint32, page int64, value byte) entry {
		return entry{entryHeader{Sequence: sequence, Tail: tail}, []change{{span{block + page*pageSize, pageSize}, fill{0, pageSize, value}.bytes()}}}
	}
	stale, zero := set(9, 0, 0, 9), entry{entryHeader{Sequence: 2}, []change{{span{block, two}, nil}}}
	stale.LogID = guid{1}
	for name, test := range map[string]struct {
		offset  int
		entries []entry
		torn    int // a byte of the log to spoil
		want    [3]byte
	}{
		"a run":                 {entries: []entry{set(1, 0, 0, 2), set(2, 0, 1, 3), set(3, 0, 0, 4)}, want: [3]byte{4, 3, 1}},
		"only from the tail":    {entries: []entry{set(1, 0, 0, 2), set(2, two, 1, 3)}, want: [3]byte{1, 3, 1}},
		"around the end":        {offset: mib - pageSize, entries: []entry{set(1, mib-pageSize, 0, 2), set(2, mib-pageSize, 1, 3)}, want: [3]byte{2, 3, 1}},
		"a torn head":           {entries: []entry{set(1, 0, 0, 2), set(2, 0, 1, 3)}, torn: two + 5000, want: [3]byte{2, 1, 1}},
		"a gap in the sequence": {entries: []entry{set(1, 0, 0, 2), set(3, 0, 1, 3)}, want: [3]byte{2, 1, 1}},
		"the newer of two":      {entries: []entry{set(8, 0, 0, 2), set(3, two, 1, 3)}, want: [3]byte{2, 1, 1}},
		"an earlier log":        {entries: []entry{stale}, want: [3]byte{1, 1, 1}},
		"zeros":                 {entries: []entry{set(1, 0, 0, 2), zero}, want: [3]byte{0, 0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			file := newDisk(t, gib, fill{0, mib, 1})
			if file.log(test.offset, test.entries...); test.torn > 0 {
				file.data[logOffset+test.torn]++
			}
			fills := []fill{{0, pageSize, test.want[0]}, {pageSize, pageSize, test.want[1]}, {two, pageSize, test.want[2]}}
			wantFills(t, file, fills...)
			must(t, Grow(file, int64(len(file.data)), 2*gib))
			if wantFills(t, file, fills...).Dirty() {
				t.Error("the log is still open after growing")
			}
		})
	}
}

func TestLogMayLengthenTheFile(t *testing.T) {
	file := newDisk(t, gib)
	table := bytes.Clone(file.data[batOffset:][:pageSize])
	bat(table).set(0, 4*mib|statePresent)
	file.log(0, entry{entryHeader{Sequence: 1, LastSize: 5 * mib}, append(pages(table, batOffset), pages(fill{0, pageSize, 5}.bytes(), 4*mib)...)})
	wantFills(t, file, fill{0, pageSize, 5}, fill{pageSize, mib, 0})
}

func TestHostileLogs(t *testing.T) {
	zero := func(offset, length int64) []change { return []change{{span{offset, length}, nil}} }
	for _, test := range []struct {
		entry
		want string
	}{
		{entry{entryHeader{FlushedSize: 9 * mib}, nil}, "cut short"},
		{entry{entryHeader{LastSize: 1 << 62}, nil}, "too large"},
		{entry{changes: zero(0, pageSize)}, "its log changes"},
		{entry{changes: zero(logOffset, pageSize)}, "its log changes"},
		{entry{changes: zero(batOffset, 1<<63-1)}, "its log changes"},
		{entry{changes: zero(batOffset, -pageSize)}, "its log changes"},
	} {
		file := newDisk(t, gib)
		file.log(0, test.entry)
		if _, err := file.open(); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.entry, err, test.want)
		}
	}
}
