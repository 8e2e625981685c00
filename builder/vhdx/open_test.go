package vhdx

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
)

func TestReadsWhatQEMUWrites(t *testing.T) {
	for options, size := range map[string]string{"block_size=1M": "9G", "block_size=8M,block_state_zero=off": "9G", "subformat=fixed": "16M"} {
		path := filepath.Join(t.TempDir(), "disk.vhdx")
		disktest.Run(t, "qemu-img", "create", "-f", "vhdx", "-o", options, path, size)
		disktest.Run(t, "qemu-io", "-c", "write -P 7 7M 2M", path)
		fills := []fill{{0, 7 * mib, 0}, {7 * mib, 2 * mib, 7}, {9 * mib, mib, 0}}
		if size == "9G" {
			disktest.Run(t, "qemu-io", "-c", "write -P 8 8G 4k", path)
			fills = append(fills, fill{8 * gib, 4096, 8})
		}
		if d := wantFills(t, load(t, path), fills...); d.Fixed() != (size == "16M") {
			t.Errorf("%s: Fixed is %v", options, d.Fixed())
		}
	}
}

func TestDamage(t *testing.T) {
	const items, values = metadataOffset + entrySize, metadataOffset + tableSize
	poke := func(offset int64, b ...byte) func(*memFile) { return func(f *memFile) { copy(f.data[offset:], b) } }
	both := func(offsets [2]int64) func(*memFile) {
		return func(f *memFile) { f.data[offsets[0]+99]++; f.data[offsets[1]+99]++ }
	}
	headers := func(change func(*header)) func(*memFile) { return func(f *memFile) { f.setHeaders(change) } }
	regions := func(extra ...region) func(*memFile) {
		return poke(regionTableOffsets[0], encodeRegions(append(extra, region{regionMetadata, metadataOffset, mib, 1}))...)
	}
	table := region{regionBAT, batOffset, mib, 1}
	for name, test := range map[string]struct {
		damage func(*memFile)
		want   string // "" if the disk can still be read
	}{
		"one header":         {poke(headerOffsets[1]+99, 1), ""},
		"one region table":   {poke(regionTableOffsets[0]+99, 1), ""},
		"twin headers":       {headers(func(h *header) { h.Sequence = 9 }), ""},
		"an empty open log":  {headers(func(h *header) { h.LogID = guid{1} }), ""},
		"an unmapped block":  {poke(batOffset+8, 3), ""},
		"empty":              {func(f *memFile) { f.data = nil }, "not a VHDX"},
		"cut in the headers": {func(f *memFile) { f.data = f.data[:100] }, "cut short"},
		"cut in a block":     {func(f *memFile) { f.data = f.data[:len(f.data)-1] }, "cut short"},
		"both headers":       {both(headerOffsets), "neither header"},
		"both region tables": {both(regionTableOffsets), "neither region table"},
		"tied headers":       {headers(func(h *header) { h.DataWriteID[0], h.Sequence = byte(h.Sequence), 9 }), "disagree"},
		"a newer version":    {headers(func(h *header) { h.Version = 2 }), "version 2"},
		"a log in a block":   {headers(func(h *header) { h.LogOffset = 4 * mib }), "overlap"},
		"no table":           {regions(), "missing or repeated"},
		"an unknown region":  {regions(table, region{guid{1}, 5 * mib, mib, 1}), "unknown kind"},
		"a shared block":     {poke(batOffset+8, encode(batEntry(4*mib|statePresent))...), "overlap"},
		"a block at zero":    {poke(batOffset+8, statePresent), "cannot lie at offset 0"},
		"a partial block":    {poke(batOffset+8, statePartial), "state 7"},
		"a parent":           {poke(values+4, flagHasParent), "differencing"},
		"a block size":       {poke(values, 1), "blocks have"},
		"a sector size":      {poke(values+32, 0, 0), "sectors have"},
		"a huge size":        {poke(values+8+6, 1), "at most 16 TiB"},
		"a short table":      {poke(values+8+5, 1), "too short"},
		"a missing item":     {poke(items, 0), "item is missing"},
		"a stray item":       {poke(items+16, 0xFC, 0xFF, 0xFF, 0xFF), "out of place"},
	} {
		t.Run(name, func(t *testing.T) {
			file := newDisk(t, gib, fill{0, 9, 1})
			if test.damage(file); test.want == "" {
				wantFills(t, file, fill{0, 9, 1}, fill{9, 2 * mib, 0})
			} else if _, err := file.open(); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

// FuzzOpen replaces the start of each structure, and mends its checksum so that
// the damage gets through.
func FuzzOpen(f *testing.F) {
	base := newDisk(f, gib, fill{0, 9, 1})
	base.log(0, entry{entryHeader{Sequence: 1}, []change{{span{4 * mib, pageSize}, make([]byte, pageSize)}, {span{batOffset + pageSize, pageSize}, nil}}})
	clear(base.data[headerOffsets[1]:][:pageSize])
	offsets := []int64{headerOffsets[0], regionTableOffsets[0], logOffset, metadataOffset, metadataOffset + tableSize, batOffset}
	seed := func(i int) []byte { return bytes.Clone(base.data[offsets[i]:][:192]) }
	f.Add(seed(0), seed(1), seed(2), seed(3), seed(4), seed(5))
	f.Fuzz(func(t *testing.T, a, b, c, d, e, g []byte) {
		for i, part := range [][]byte{a, b, c, d, e, g} {
			start := base.data[offsets[i]:][:192]
			clear(start[copy(start, part):])
		}
		for i, length := range []int{pageSize, tableSize, 2 * pageSize} {
			seal(base.data[offsets[i]:][:length])
		}
		disk, err := base.open()
		if err != nil {
			return
		}
		for offset, length := range disk.Stored() {
			if _, err := disk.ReadAt(make([]byte, 1), offset+length-1); err != nil {
				t.Errorf("a disk that opens cannot be read: %v", err)
			}
		}
	})
}
