// Package ext4 writes a file tree as a journalled, checksummed ext4 filesystem,
// in one pass and the same bytes every time: see [Write]. [Open] reads what a
// filesystem says about itself.
//
// The structures are named after those in the Linux documentation, "ext4 Data
// Structures and Algorithms".
//
// A written filesystem has these parts, in order:
//
//	superblock, group descriptors
//	the bitmaps of all groups, then their inode tables
//	directories, long symbolic links and attribute blocks
//	the journal
//	the data of files, in the order of their paths
//
// Only the backup superblocks, whose places are fixed, interrupt them. No data
// block holds an inode or block number, so adding a file moves the data after
// it without changing it.
package ext4

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

const (
	blockSize      = 4096
	blocksPerGroup = 8 * blockSize // one block of bitmap
	inodeSize      = 256
	inodesPerBlock = blockSize / inodeSize
	descriptorSize = 64
	groupsPerBlock = blockSize / descriptorSize
	mib            = 1 << 20
)

// The inodes that have fixed numbers.
const (
	rootInode      = 2
	journalInode   = 8
	lostFoundInode = 11 // the first that is not reserved
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// A crc is ext4's running checksum: CRC-32C without its two inversions.
type crc uint32

const crcStart = ^crc(0)

func (c crc) add(p []byte) crc { return crc(^crc32.Update(^uint32(c), castagnoli, p)) }

func (c crc) addUint32(n uint32) crc {
	for range 4 { // a slice handed to crc32 would be allocated
		c, n = crc(castagnoli[byte(c)^byte(n)])^c>>8, n>>8
	}
	return c
}

// ofInode returns the seed for an inode and its blocks. Generations are all 0.
func (c crc) ofInode(number uint32) crc { return c.addUint32(number).addUint32(0) }

// put stores a structure at the start of b, and returns the rest of b.
func put[T any](b []byte, v T) []byte {
	n, err := binary.Encode(b, le, v)
	if err != nil {
		panic(err) // b is too short
	}
	return b[n:]
}

// get returns the structure at the start of b.
func get[T any](b []byte) (v T) {
	if _, err := binary.Decode(b, le, &v); err != nil {
		panic(err) // b is too short
	}
	return v
}

func divUp[T int | int64](n, unit T) T { return (n + unit - 1) / unit }

func align4(n int) int { return divUp(n, 4) * 4 }

var zeroBlock [blockSize]byte

func isZeroBlock(b []byte) bool { return bytes.Equal(b[:blockSize], zeroBlock[:]) }
