package ext4

import (
	"encoding/binary"

	"github.com/hatchery/hatchery/builder/tree"
)

// journalSuperblock is the start of jbd2's journal_superblock_t. Unlike the
// rest of ext4, it is big-endian. The kernel sets the features when it mounts.
type journalSuperblock struct {
	Magic     uint32
	Type      uint32
	_         uint32
	BlockSize uint32
	Blocks    uint32
	First     uint32
	Sequence  uint32
	Start     uint32 // zero when there is nothing to replay
	_         [4]uint32
	UUID      [16]byte
	Users     uint32
}

const (
	journalMagic        = 0xC03B3998
	journalSuperblockV2 = 4

	minJournalBlocks = 1024
	// maxJournalBlocks is modest because a journal, once used, fills its part of a VHDX.
	maxJournalBlocks = 16384
)

// placeJournal allocates the journal, and returns its first block. The others
// are zeros already.
func (w *writer) placeJournal() (int64, error) {
	in := &w.inodes[journalInode-1]
	*in = inode{node: &tree.Node{Mode: 0o600, ModTime: w.options.Time}, links: 1, size: w.journalBlocks * blockSize}
	var extents extentList
	for placed := int64(0); placed < w.journalBlocks; {
		r, err := w.claim(in, w.journalBlocks-placed)
		if err != nil {
			return 0, err
		}
		extents.add(placed, r)
		placed += r.count
	}
	return int64(extents[0].StartLo), w.writeExtents(journalInode, extents)
}

func (w *writer) writeJournal(first int64, uuid [16]byte) error {
	block := make([]byte, blockSize)
	if _, err := binary.Encode(block, binary.BigEndian, journalSuperblock{
		Magic: journalMagic, Type: journalSuperblockV2, BlockSize: blockSize,
		Blocks: uint32(w.journalBlocks), First: 1, Sequence: 1, UUID: uuid, Users: 1,
	}); err != nil {
		return err
	}
	return w.out.put(first, block)
}
