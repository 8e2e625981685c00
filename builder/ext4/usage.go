package ext4

import (
	"encoding/binary"
	"errors"
	"slices"
)

// ErrNotClean means that a filesystem's journal has yet to be replayed, or
// that it has recorded an error. Its bitmaps may call free what is in use.
var ErrNotClean = errors.New("the filesystem was not unmounted cleanly")

var errForeign = errors.New("the filesystem has features whose bitmaps are not understood")

// A Usage says which blocks of a filesystem can be zeroed without harm.
type Usage struct {
	blocks  int64
	bitmaps []bitmap // nil for a group that has none
	journal []run    // but for its superblock
}

// UsageUnit is the length of the blocks that [Usage.Unused] speaks of.
const UsageUnit = blockSize

// Unused reports whether the block at this byte offset is free, or a part of
// the journal that has been replayed.
func (u *Usage) Unused(offset int64) bool {
	block := offset / blockSize
	if offset < 0 || block >= u.blocks {
		return false
	}
	if b := u.bitmaps[block/blocksPerGroup]; b != nil && !b.has(block%blocksPerGroup) {
		return true
	}
	return slices.ContainsFunc(u.journal, func(r run) bool { return r.start <= block && block < r.end() })
}

// Usage reads the block bitmaps, which takes 32 KiB of memory for each GiB in
// use. It fails unless they can be trusted: the filesystem must be clean, must
// have the features that [Write] gives one, and every checksum must hold.
func (f *Filesystem) Usage() (*Usage, error) {
	s := &f.super
	if !f.Clean {
		return nil, ErrNotClean
	}
	if s.Compat != compat || s.Incompat&^incompatMetaGroups != incompat || s.ROCompat != roCompat ||
		1024<<s.LogBlockSize != blockSize || s.BlocksPerGroup != blocksPerGroup || s.FirstDataBlock != 0 || s.DescriptorSize != descriptorSize {
		return nil, errForeign
	}
	journal, err := f.idleJournal()
	if err != nil {
		return nil, err
	}
	u := &Usage{blocks: f.Size / blockSize, journal: journal}
	var table []byte
	for group := range divUp(u.blocks, blocksPerGroup) {
		if group%groupsPerBlock == 0 {
			if table, err = f.readBlock(f.descriptorBlock(group)); err != nil {
				return nil, err
			}
		}
		b, err := f.blockBitmap(group, table[group%groupsPerBlock*descriptorSize:])
		if err != nil {
			return nil, err
		}
		u.bitmaps = append(u.bitmaps, b)
	}
	return u, nil
}

// descriptorBlock returns where the block of descriptors that starts with this
// group is. Those that growing online has added lie in the group itself.
func (f *Filesystem) descriptorBlock(group int64) int64 {
	index := group / groupsPerBlock
	switch {
	case f.super.Incompat&incompatMetaGroups == 0 || index < int64(f.super.FirstMetaGroup):
		return 1 + index
	case hasSuper(group):
		return group*blocksPerGroup + 1
	}
	return group * blocksPerGroup
}

func (f *Filesystem) blockBitmap(group int64, raw []byte) (bitmap, error) {
	d := get[descriptor](raw)
	if d.Checksum != descriptorChecksum(raw, group, f.super.ChecksumSeed) {
		return nil, damaged("the checksum of group %d is wrong", group)
	}
	if d.Flags&groupNoBlockBitmap != 0 {
		return nil, nil // nothing has ever been allocated there, so there is nothing to gain
	}
	b, err := f.readBlock(int64(d.BlockBitmapHi)<<32 | int64(d.BlockBitmapLo))
	if err == nil && f.super.ChecksumSeed.add(b) != crc(d.BlockBitmapSumHi)<<16|crc(d.BlockBitmapSumLo) {
		err = damaged("the checksum of the bitmap of group %d is wrong", group)
	}
	return b, err
}

// idleJournal returns the blocks that follow the journal's superblock, having
// checked that it needs none of them.
func (f *Filesystem) idleJournal() ([]run, error) {
	root := f.super.JournalMap[:]
	h := get[extentHeader](root)
	if f.super.JournalInode != journalInode || h.Magic != extentMagic || h.Depth != 0 || h.Entries == 0 || h.Entries > extentsInInode {
		return nil, errForeign
	}
	runs := make([]run, h.Entries)
	for i := range runs {
		e := get[extent](root[(1+i)*extentSize:])
		runs[i] = run{int64(e.StartHi)<<32 | int64(e.StartLo), int64(e.Length)}
		if e.Length > maxExtentLength {
			return nil, errForeign
		}
	}
	b, err := f.readBlock(runs[0].start)
	if err != nil {
		return nil, err
	}
	var j journalSuperblock
	if _, err := binary.Decode(b, binary.BigEndian, &j); err != nil || j.Magic != journalMagic {
		return nil, damaged("its journal has no superblock")
	}
	if j.Start != 0 {
		return nil, ErrNotClean
	}
	runs[0] = run{runs[0].start + 1, runs[0].count - 1}
	return runs, nil
}
