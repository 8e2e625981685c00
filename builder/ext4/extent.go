package ext4

import "slices"

// extentHeader is struct ext4_extent_header. Entries follow it: extents at
// depth 0, indexes above.
type extentHeader struct {
	Magic   uint16
	Entries uint16
	Max     uint16
	Depth   uint16
	_       uint32
}

// extent is struct ext4_extent.
type extent struct {
	Logical uint32
	Length  uint16
	StartHi uint16
	StartLo uint32
}

// extentIndex is struct ext4_extent_idx.
type extentIndex struct {
	Logical uint32
	BlockLo uint32
	BlockHi uint16
	_       uint16
}

const (
	extentMagic     = 0xF30A
	extentSize      = 12 // of each of the three structures
	extentsInInode  = blockMapSize/extentSize - 1
	extentsInBlock  = blockSize/extentSize - 1
	maxExtentLength = 32768
	maxExtentDepth  = 4
)

var emptyExtents = func() (m blockMap) {
	put(m[:], extentHeader{Magic: extentMagic, Max: extentsInInode})
	return m
}()

// An extentList maps the blocks of one file, in order.
type extentList []extent

// add records that the file's blocks from logical on lie in r.
func (list *extentList) add(logical int64, r run) {
	for r.count > 0 {
		if !list.continuesAt(logical, r.start) {
			*list = append(*list, extent{Logical: uint32(logical), StartLo: uint32(r.start)})
		}
		last := &(*list)[len(*list)-1]
		n := min(r.count, maxExtentLength-int64(last.Length))
		last.Length += uint16(n)
		logical, r = logical+n, run{r.start + n, r.count - n}
	}
}

func (list *extentList) continuesAt(logical, block int64) bool {
	if len(*list) == 0 {
		return false
	}
	last := (*list)[len(*list)-1]
	length := int64(last.Length)
	return length < maxExtentLength && int64(last.Logical)+length == logical && int64(last.StartLo)+length == block
}

// treeBlocks returns how many blocks the tree of this many extents takes.
func treeBlocks(extents int64) (blocks int64) {
	for extents > extentsInInode {
		extents = divUp(extents, extentsInBlock)
		blocks += extents
	}
	return blocks
}

// writeExtents builds an inode's extent tree, from the leaves up.
func (w *writer) writeExtents(number uint32, extents extentList) error {
	in := &w.inodes[number-1]
	level := make([]byte, len(extents)*extentSize)
	put(level, extents)
	for depth := uint16(0); ; depth++ {
		if len(level) <= extentsInInode*extentSize {
			encodeExtentNode(in.blockMap[:], depth, level)
			return nil
		}
		var above []byte
		for entries := range slices.Chunk(level, extentsInBlock*extentSize) {
			node := make([]byte, blockSize)
			end := encodeExtentNode(node, depth, entries)
			put(node[end:], w.seed.ofInode(number).add(node[:end]))
			r, err := w.claim(in, 1)
			if err == nil {
				err = w.out.put(r.start, node)
			}
			if err != nil {
				return err
			}
			var index [extentSize]byte
			put(index[:], extentIndex{Logical: le.Uint32(entries), BlockLo: uint32(r.start)})
			above = append(above, index[:]...)
		}
		level = above
	}
}

// encodeExtentNode fills node, and returns where its room for entries ends.
func encodeExtentNode(node []byte, depth uint16, entries []byte) int {
	room := len(node)/extentSize - 1
	copy(put(node, extentHeader{Magic: extentMagic, Entries: uint16(len(entries) / extentSize), Max: uint16(room), Depth: depth}), entries)
	return (1 + room) * extentSize
}
