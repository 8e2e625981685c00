package ext4

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// ErrNotExt4 means that a disk does not begin with an ext4 superblock.
var ErrNotExt4 = errors.New("it holds no ext4 filesystem")

// A Filesystem is what a superblock says. The counts of what is free are out
// of date unless the filesystem is clean.
type Filesystem struct {
	Label              string
	UUID               [16]byte
	Size, Free         int64 // in bytes
	Inodes, FreeInodes int64
	// Clean means that it was unmounted in order, and has recorded no error.
	Clean bool

	disk  io.ReaderAt
	super superblock
}

// Open reads the superblock of a disk of size bytes, which may be hostile. It
// refuses a filesystem that is larger than the disk or than [MaxSize], or that
// has more than 2^20 groups.
func Open(disk io.ReaderAt, size int64) (*Filesystem, error) {
	b := make([]byte, superblockSize)
	if n, err := disk.ReadAt(b, superblockOffset); n < len(b) && !errors.Is(err, io.EOF) {
		return nil, err
	}
	s := get[superblock](b)
	if s.Magic != magic {
		return nil, ErrNotExt4
	}
	if s.ROCompat&roCompatChecksums != 0 && s.Checksum != superblockChecksum(b) {
		return nil, damaged("the checksum of its superblock is wrong")
	}
	blocks, free := uint64(s.BlocksLo), uint64(s.FreeBlocksLo)
	if s.Incompat&incompat64Bit != 0 {
		blocks, free = blocks|uint64(s.BlocksHi)<<32, free|uint64(s.FreeBlocksHi)<<32
	}
	const maxLogBlockSize, maxGroups, maxDescriptorSize = 6, 1 << 20, 128
	if s.LogBlockSize > maxLogBlockSize || blocks == 0 || blocks/maxGroups >= uint64(s.BlocksPerGroup) || s.DescriptorSize > maxDescriptorSize {
		return nil, damaged("its geometry is impossible")
	}
	unit := uint64(1024) << s.LogBlockSize
	if blocks > uint64(min(size, MaxSize))/unit {
		return nil, damaged("it is larger than its disk")
	}
	label, _, _ := bytes.Cut(s.Label[:], []byte{0})
	return &Filesystem{
		Label: string(label), UUID: s.UUID,
		Size: int64(blocks * unit), Free: int64(min(free, blocks) * unit),
		Inodes: int64(s.Inodes), FreeInodes: int64(min(s.FreeInodes, s.Inodes)),
		Clean: s.State == stateClean && s.Incompat&incompatRecover == 0,
		disk:  disk, super: s,
	}, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the filesystem is damaged: "+format, args...)
}

func (f *Filesystem) readBlock(number int64) ([]byte, error) {
	if number <= 0 || number >= f.Size/blockSize {
		return nil, damaged("it refers to block %d", number)
	}
	b := make([]byte, blockSize)
	if n, err := f.disk.ReadAt(b, number*blockSize); n < len(b) {
		return nil, err
	}
	return b, nil
}
