package ext4

import (
	"io/fs"
	"math"
	"time"

	"github.com/hatchery/hatchery/builder/tree"
)

// diskInode is struct ext4_inode. Extended attributes fill the rest of its
// inodeSize bytes.
type diskInode struct {
	Mode            uint16
	UIDLo           uint16
	SizeLo          uint32
	AccessTime      uint32
	ChangeTime      uint32
	ModTime         uint32
	_               uint32 // deletion time
	GIDLo           uint16
	Links           uint16
	SectorsLo       uint32
	Flags           uint32
	_               uint32 // version
	Map             blockMap
	_               uint32 // generation
	XattrBlock      uint32
	SizeHi          uint32
	_               uint32
	SectorsHi       uint16
	_               uint16
	UIDHi           uint16
	GIDHi           uint16
	ChecksumLo      uint16
	_               uint16
	ExtraSize       uint16
	ChecksumHi      uint16
	ChangeTimeExtra uint32
	ModTimeExtra    uint32
	AccessTimeExtra uint32
	BirthTime       uint32
	BirthTimeExtra  uint32
	_               [2]uint32 // version, project
}

// A blockMap is the root of an extent tree, a short link's target, or the
// numbers of a device.
type blockMap [blockMapSize]byte

const (
	blockMapSize   = 60
	baseInodeSize  = 128
	extraInodeSize = 32

	checksumLoOffset = 0x7C
	checksumHiOffset = 0x82

	flagIndexed = 0x1000
	flagExtents = 0x80000
)

// fileTypes gives each type's code in an inode, and in a directory entry.
var fileTypes = map[fs.FileMode]struct {
	mode  uint16
	entry uint8
}{
	0:                                 {0o100000, 1},
	fs.ModeDir:                        {0o040000, entryDirectory},
	fs.ModeDevice | fs.ModeCharDevice: {0o020000, 3},
	fs.ModeDevice:                     {0o060000, 4},
	fs.ModeNamedPipe:                  {0o010000, 5},
	fs.ModeSocket:                     {0o140000, 6},
	fs.ModeSymlink:                    {0o120000, 7},
}

// encode stores the inode in b, which is inodeSize zeros.
func (in *inode) encode(b []byte, seed crc) {
	n, sectors := in.node, int64(in.blocks)*(blockSize/512)
	seconds, extra := encodeTime(n.ModTime)
	d := diskInode{
		Mode: encodeMode(n.Mode), Links: uint16(in.links), ExtraSize: extraInodeSize,
		UIDLo: uint16(n.UID), UIDHi: uint16(n.UID >> 16), GIDLo: uint16(n.GID), GIDHi: uint16(n.GID >> 16),
		SizeLo: uint32(in.size), SizeHi: uint32(in.size >> 32), SectorsLo: uint32(sectors), SectorsHi: uint16(sectors >> 32),
		AccessTime: seconds, ChangeTime: seconds, ModTime: seconds, BirthTime: seconds,
		AccessTimeExtra: extra, ChangeTimeExtra: extra, ModTimeExtra: extra, BirthTimeExtra: extra,
		XattrBlock: in.xattrBlock,
	}
	switch kind := n.Mode.Type(); {
	case kind&fs.ModeDevice != 0:
		d.Map = encodeDevice(n)
	case kind == fs.ModeSymlink && in.size < blockMapSize:
		copy(d.Map[:], n.Target)
	case kind == 0 && in.size == 0:
		d.Flags, d.Map = flagExtents, emptyExtents
	case in.size > 0:
		d.Flags, d.Map = flagExtents, in.blockMap
	}
	if in.dir != nil && in.dir.indexed() {
		d.Flags |= flagIndexed
	}
	rest := put(b, &d)
	if in.xattrs != nil {
		in.xattrs.encodeInInode(rest)
	}
	sum := seed.add(b)
	le.PutUint16(b[checksumLoOffset:], uint16(sum))
	le.PutUint16(b[checksumHiOffset:], uint16(sum>>16))
}

func encodeMode(m fs.FileMode) uint16 {
	mode := fileTypes[m.Type()].mode | uint16(m.Perm())
	if m&fs.ModeSymlink != 0 {
		return mode | 0o777 // as Linux makes them
	}
	for bit, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if m&special != 0 {
			mode |= 0o1000 << bit
		}
	}
	return mode
}

// encodeTime splits a time into signed seconds, and nanoseconds above two bits
// that count the seconds' overflows. Times are clamped to the years 1901 to
// 2310: e2fsck takes later ones for a mistake. The zero time stands for 1970.
func encodeTime(t time.Time) (seconds, extra uint32) {
	if t.IsZero() {
		return 0, 0
	}
	s := min(max(t.Unix(), math.MinInt32), math.MaxInt32+2<<32)
	return uint32(s), uint32((s-int64(int32(s)))>>32) | uint32(t.Nanosecond())<<2
}

func encodeDevice(n *tree.Node) (m blockMap) {
	if n.Major < 256 && n.Minor < 256 {
		le.PutUint32(m[:], n.Major<<8|n.Minor)
	} else {
		le.PutUint32(m[4:], n.Minor&0xFF|n.Major<<8|n.Minor&^0xFF<<12)
	}
	return m
}

// writeInodes writes the used part of the inode tables.
func (w *writer) writeInodes() error {
	block := make([]byte, blockSize)
	for first := int64(0); first < int64(len(w.inodes)); first += inodesPerBlock {
		clear(block)
		for i := range min(inodesPerBlock, int64(len(w.inodes))-first) {
			if in := &w.inodes[first+i]; in.node != nil {
				in.encode(block[i*inodeSize:][:inodeSize], w.seed.ofInode(uint32(first+i+1)))
			}
		}
		table := w.tables[first/w.inodesPerGroup].inodeTable
		if err := w.out.put(table+first%w.inodesPerGroup/inodesPerBlock, block); err != nil {
			return err
		}
	}
	return nil
}
