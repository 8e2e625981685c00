package ext4

// A directory that fits in one block is a plain list. A larger one is indexed:
// see htree.go.
type directory struct {
	self, parent uint32
	entries      []dirEntry
	leaves       [][]dirEntry // nil unless it is indexed
}

// A dirEntry becomes a struct ext4_dir_entry_2.
type dirEntry struct {
	name  string
	inode uint32
	hash  uint32
	kind  uint8
}

const (
	entryHeaderSize = 8
	entryDirectory  = 2

	// A block of entries ends with struct ext4_dir_entry_tail, an entry of its
	// own type that holds the checksum.
	entryTail = 0xDE
	tailSize  = 12
	leafRoom  = blockSize - tailSize

	dotsSize = 24 // the entries "." and ".."

	// lostFoundBlocks lets e2fsck put files there without allocating.
	lostFoundBlocks = 4
)

func (e dirEntry) size() int { return entryHeaderSize + align4(len(e.name)) }

// encode stores the entry as a record of this length, and returns the rest of b.
func (e dirEntry) encode(b []byte, length int) []byte {
	le.PutUint32(b, e.inode)
	le.PutUint16(b[4:], uint16(length))
	b[6], b[7] = uint8(len(e.name)), e.kind
	copy(b[entryHeaderSize:], e.name)
	return b[length:]
}

func (d *directory) dots() []dirEntry {
	return []dirEntry{{name: ".", inode: d.self, kind: entryDirectory}, {name: "..", inode: d.parent, kind: entryDirectory}}
}

// arrange decides which blocks the entries go in.
func (d *directory) arrange(seed hashSeed) error {
	size := dotsSize
	for _, e := range d.entries {
		size += e.size()
	}
	if size <= leafRoom {
		return nil
	}
	return d.arrangeByHash(seed)
}

func (d *directory) indexed() bool { return d.leaves != nil }

func (d *directory) blocks() int64 {
	switch {
	case d.indexed():
		return int64(1 + len(d.leaves) + d.indexNodes())
	case d.self == lostFoundInode:
		return lostFoundBlocks
	}
	return 1
}

// encode returns the blocks of the directory.
func (d *directory) encode(seed crc) []byte {
	b := make([]byte, d.blocks()*blockSize)
	if d.indexed() {
		d.encodeIndexed(b, seed)
		return b
	}
	encodeLeaf(b, append(d.dots(), d.entries...), seed)
	for spare := b[blockSize:]; len(spare) > 0; spare = spare[blockSize:] {
		encodeLeaf(spare, []dirEntry{{}}, seed)
	}
	return b
}

// encodeLeaf fills the first block of b. The last record takes the spare room.
func encodeLeaf(b []byte, entries []dirEntry, seed crc) {
	rest, last := b[:leafRoom], len(entries)-1
	for _, e := range entries[:last] {
		rest = e.encode(rest, e.size())
	}
	entries[last].encode(rest, len(rest))
	dirEntry{kind: entryTail}.encode(b[leafRoom:], tailSize)
	put(b[leafRoom+entryHeaderSize:], seed.add(b[:leafRoom]))
}
