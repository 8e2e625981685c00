package ext4

import "slices"

// descriptor is struct ext4_group_desc.
type descriptor struct {
	BlockBitmapLo    uint32
	InodeBitmapLo    uint32
	InodeTableLo     uint32
	FreeBlocks       uint16
	FreeInodes       uint16
	Directories      uint16
	Flags            uint16
	_                uint32
	BlockBitmapSumLo uint16
	InodeBitmapSumLo uint16
	UnusedInodes     uint16 // at the end of the table
	Checksum         uint16
	BlockBitmapHi    uint32
	_                [20]byte // the other high halves
	BlockBitmapSumHi uint16
	InodeBitmapSumHi uint16
	_                uint32
}

const (
	groupNoInodeBitmap = 1
	groupNoBlockBitmap = 2
	// groupTableZeroed keeps the kernel from zeroing the inode table, which
	// would add all of it to a VHDX.
	groupTableZeroed = 4

	descriptorChecksumOffset = 0x1E
)

func descriptorChecksum(b []byte, group int64, seed crc) uint16 {
	const at = descriptorChecksumOffset
	return uint16(seed.addUint32(uint32(group)).add(b[:at]).add(zeroBlock[:2]).add(b[at+2 : descriptorSize]))
}

// A bitmap has one bit for each block or inode of a group, set if it is in use.
type bitmap []byte

func (b bitmap) has(i int64) bool { return b[i/8]&(1<<(i%8)) != 0 }

func (b bitmap) set(from, to int64) {
	for i := from; i < to; i++ {
		if i%8 == 0 && i+8 <= to {
			b[i/8], i = 0xFF, i+7
		} else {
			b[i/8] |= 1 << (i % 8)
		}
	}
}

// writeGroups writes the bitmaps that cannot be left implied. It returns the
// table of descriptors, and the number of free blocks.
func (w *writer) writeGroups() (table []byte, free int64, err error) {
	table = make([]byte, w.descriptorBlocks()*blockSize)
	for group, at := range w.tables {
		d := descriptor{
			BlockBitmapLo: uint32(at.blockBitmap), InodeBitmapLo: uint32(at.inodeBitmap), InodeTableLo: uint32(at.inodeTable),
			Flags: groupTableZeroed,
		}
		if err := w.writeBlockBitmap(int64(group), &d); err != nil {
			return nil, 0, err
		}
		if err := w.writeInodeBitmap(int64(group), &d); err != nil {
			return nil, 0, err
		}
		b := table[group*descriptorSize:]
		put(b, &d)
		le.PutUint16(b[descriptorChecksumOffset:], descriptorChecksum(b, int64(group), w.seed))
		free += int64(d.FreeBlocks)
	}
	return table, free, nil
}

func (w *writer) writeBlockBitmap(group int64, d *descriptor) error {
	first := group * blocksPerGroup
	count := min(blocksPerGroup, w.blocks-first)
	d.FreeBlocks = uint16(count)
	if first >= w.next && group < w.groups-1 {
		if d.Flags |= groupNoBlockBitmap; hasSuper(group) {
			d.FreeBlocks -= uint16(w.supers[0].count)
		}
		return nil
	}
	b := make(bitmap, blockSize)
	for _, r := range slices.Concat(w.supers, w.used) {
		if from, to := max(r.start-first, 0), min(r.end()-first, count); from < to {
			b.set(from, to)
			d.FreeBlocks -= uint16(to - from)
		}
	}
	b.set(count, blocksPerGroup)
	sum := w.seed.add(b)
	d.BlockBitmapSumLo, d.BlockBitmapSumHi = uint16(sum), uint16(sum>>16)
	return w.out.put(int64(d.BlockBitmapLo), b)
}

func (w *writer) writeInodeBitmap(group int64, d *descriptor) error {
	first := group * w.inodesPerGroup
	used := max(min(w.inodesPerGroup, int64(len(w.inodes))-first), 0)
	d.FreeInodes, d.UnusedInodes = uint16(w.inodesPerGroup-used), uint16(w.inodesPerGroup-used)
	if used == 0 {
		d.Flags |= groupNoInodeBitmap
		return nil
	}
	for i := range used {
		if w.inodes[first+i].dir != nil {
			d.Directories++
		}
	}
	b := make(bitmap, blockSize)
	b.set(0, used)
	b.set(w.inodesPerGroup, 8*blockSize)
	sum := w.seed.add(b[:w.inodesPerGroup/8])
	d.InodeBitmapSumLo, d.InodeBitmapSumHi = uint16(sum), uint16(sum>>16)
	return w.out.put(int64(d.InodeBitmapLo), b)
}

// writeSupers writes the superblock and the descriptors, and their backups.
func (w *writer) writeSupers(s superblock, table []byte) error {
	supers := w.supers
	if w.options.OneBackup {
		supers = supers[:min(2, len(supers))]
	}
	for _, r := range supers {
		block := make([]byte, blockSize)
		if s.Group = uint16(min(r.start/blocksPerGroup, 1<<16-1)); s.Group == 0 {
			s.encode(block[superblockOffset:])
		} else {
			s.State = 0 // so that e2fsck checks everything when it falls back on a backup
			s.encode(block)
		}
		if err := w.out.put(r.start, append(block, table...)); err != nil {
			return err
		}
	}
	return nil
}
