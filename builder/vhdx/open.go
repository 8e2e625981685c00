package vhdx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrNotVHDX means that a file does not begin as a VHDX does.
var ErrNotVHDX = errors.New("it is not a VHDX file")

// Open reads the structure of the VHDX that is the first fileSize bytes of
// file. If a crash has left a log to replay, the disk reads as it will after
// the replay; file is never written.
//
// The file may be hostile. Open refuses a disk above [MaxSize], a log above
// 32 MiB or 65,536 changes, and parts that overlap or lie outside the file. It
// needs 8 bytes of memory for each block, and 16 more if the block is stored.
func Open(file io.ReaderAt, fileSize int64) (*Disk, error) {
	signature := make([]byte, len(fileSignature))
	if _, err := file.ReadAt(signature, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(signature) != fileSignature {
		return nil, ErrNotVHDX
	}
	if fileSize < mib {
		return nil, errCutShort
	}
	d := &Disk{}
	var err error
	if d.header, d.headerSlot, err = readHeader(file); err != nil {
		return nil, err
	}
	if d.file, err = replay(file, fileSize, d.header); err != nil {
		return nil, err
	}
	if d.regions, err = readRegions(d.file); err != nil {
		return nil, err
	}
	if d.metadata, err = readMetadata(d.file, *d.region(regionMetadata)); err != nil {
		return nil, err
	}
	table := d.region(regionBAT)
	if d.batLength() > int64(table.Length) {
		return nil, damaged("its block table is too short for its size")
	}
	if d.bat, err = readAt(d.file, table.Offset, d.batLength()); err != nil {
		return nil, err
	}
	if err := d.checkLayout(); err != nil {
		return nil, err
	}
	return d, nil
}

var errCutShort = damaged("the file is cut short")

// readHeader returns the current header, and which of the two it is (2.2.2).
func readHeader(file io.ReaderAt) (current header, slot int, err error) {
	slot = -1
	for i, offset := range headerOffsets {
		b, err := readAt(file, offset, pageSize)
		if err != nil {
			return header{}, 0, err
		}
		switch h := decode[header](b); {
		case h.Signature != headerSignature || !sealed(b):
		case slot < 0 || h.Sequence > current.Sequence:
			current, slot = h, i
		case h.Sequence == current.Sequence && h != current: // Disk2VHD writes identical twins
			return header{}, 0, damaged("its two headers disagree")
		}
	}
	if slot < 0 {
		return header{}, 0, damaged("neither header is intact")
	}
	if current.Version != 1 || current.LogVersion != 0 {
		return header{}, 0, fmt.Errorf("it is of version %d with log version %d, and only 1 with 0 is known", current.Version, current.LogVersion)
	}
	return current, slot, nil
}

// readRegions returns the first intact copy of the region table.
func readRegions(f *replayed) ([]region, error) {
	for _, offset := range regionTableOffsets {
		b, err := readAt(f, offset, tableSize)
		if err != nil {
			return nil, err
		}
		if head := decode[regionTable](b); head.Signature == regionSignature && head.Count <= maxEntries && sealed(b) {
			return parseRegions(b[len(encode(head)):], int(head.Count), f.size)
		}
	}
	return nil, damaged("neither region table is intact")
}

func parseRegions(entries []byte, count int, fileSize int64) ([]region, error) {
	var regions []region
	seen := map[guid]int{}
	for i := range count {
		r := decode[region](entries[i*entrySize:])
		if r.ID != regionBAT && r.ID != regionMetadata && r.Required&1 != 0 {
			return nil, errors.New("it requires a region of an unknown kind")
		}
		if err := (span{r.Offset, int64(r.Length)}).check(fileSize); err != nil {
			return nil, err
		}
		regions = append(regions, r)
		seen[r.ID]++
	}
	if seen[regionBAT] != 1 || seen[regionMetadata] != 1 {
		return nil, damaged("a region is missing or repeated")
	}
	return regions, nil
}

// A span is a part of the file beyond the header section.
type span struct{ offset, length int64 }

func (s span) check(fileSize int64) error {
	if s.offset < mib || s.length == 0 || (s.offset|s.length)%mib != 0 {
		return damaged("a part of %d bytes cannot lie at offset %d", s.length, s.offset)
	}
	if s.offset > fileSize-s.length {
		return errCutShort
	}
	return nil
}

// checkLayout makes sure that the blocks are in the file, and that no byte of
// it has two uses.
func (d *Disk) checkLayout() error {
	var spans []span
	if d.header.LogLength != 0 {
		spans = append(spans, d.header.log())
	}
	for _, r := range d.regions {
		spans = append(spans, span{r.Offset, int64(r.Length)})
	}
	for block := range d.blocks() {
		switch e := d.bat.get(d.index(block)); e.state() {
		case statePresent:
			spans = append(spans, span{e.offset(), d.blockSize})
		case statePartial, stateInvalid:
			return damaged("block %d is in state %d", block, e.state())
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	var end int64
	for _, s := range spans {
		if err := s.check(d.file.size); err != nil {
			return err
		}
		if s.offset < end {
			return damaged("two parts overlap at offset %d", s.offset)
		}
		end = s.offset + s.length
	}
	return nil
}
