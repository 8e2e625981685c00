package ext4

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// An indexed directory is a root block, then leaves that hold the entries in
// the order of their hashes, then one level of index nodes if the root cannot
// name every leaf. To a reader that knows no index, root and nodes look like
// blocks of entries with much spare room.

// indexInfo is struct dx_root_info, which follows "." and ".." in the root.
type indexInfo struct {
	_           uint32
	HashVersion uint8
	InfoLength  uint8
	Levels      uint8
	_           uint8
}

// indexEntry is struct dx_entry: the lowest hash that belongs in a block.
type indexEntry struct {
	Hash  uint32
	Block uint32
}

// indexCount is struct dx_countlimit. It takes the place of the first hash.
type indexCount struct {
	Limit, Count uint16
}

const (
	indexInfoSize  = 8
	indexEntrySize = 8
	indexTailSize  = 8 // struct dx_tail: four reserved bytes and the checksum

	rootIndexOffset = dotsSize + indexInfoSize
	rootLimit       = (blockSize - rootIndexOffset - indexTailSize) / indexEntrySize
	nodeLimit       = (blockSize - entryHeaderSize - indexTailSize) / indexEntrySize

	// hashContinued marks a leaf whose first hash is also the last of the one before.
	hashContinued = 1
)

func (d *directory) arrangeByHash(seed hashSeed) error {
	for i := range d.entries {
		d.entries[i].hash = seed.hash(d.entries[i].name)
	}
	slices.SortFunc(d.entries, func(a, b dirEntry) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return strings.Compare(a.name, b.name)
	})
	first, size := 0, 0
	for i, e := range d.entries {
		if size += e.size(); size > leafRoom {
			d.leaves, first, size = append(d.leaves, d.entries[first:i]), i, e.size()
		}
	}
	d.leaves = append(d.leaves, d.entries[first:])
	if d.indexNodes() > rootLimit {
		return errors.New("it has more entries than a directory's index can hold")
	}
	return nil
}

func (d *directory) indexNodes() int {
	if len(d.leaves) <= rootLimit {
		return 0
	}
	return divUp(len(d.leaves), nodeLimit)
}

func (d *directory) encodeIndexed(b []byte, seed crc) {
	index := make([]indexEntry, len(d.leaves))
	for i, leaf := range d.leaves {
		index[i] = indexEntry{leaf[0].hash, uint32(1 + i)}
		if i > 0 && d.leaves[i-1][len(d.leaves[i-1])-1].hash == leaf[0].hash {
			index[i].Hash |= hashContinued
		}
		encodeLeaf(b[(1+i)*blockSize:], leaf, seed)
	}
	info := indexInfo{HashVersion: hashHalfMD4, InfoLength: indexInfoSize}
	if d.indexNodes() > 0 {
		var nodes []indexEntry
		for entries := range slices.Chunk(index, nodeLimit) {
			number := 1 + len(d.leaves) + len(nodes)
			node := b[number*blockSize:]
			dirEntry{}.encode(node, blockSize)
			encodeIndex(node, entryHeaderSize, nodeLimit, entries, seed)
			nodes = append(nodes, indexEntry{entries[0].Hash, uint32(number)})
		}
		index, info.Levels = nodes, 1
	}
	dots := d.dots()
	dots[1].encode(dots[0].encode(b, dots[0].size()), blockSize-dots[0].size())
	put(b[dotsSize:], info)
	encodeIndex(b, rootIndexOffset, rootLimit, index, seed)
}

func encodeIndex(block []byte, offset, limit int, entries []indexEntry, seed crc) {
	put(block[offset:], entries)
	put(block[offset:], indexCount{uint16(limit), uint16(len(entries))})
	tail := block[offset+limit*indexEntrySize:][:indexTailSize]
	put(tail[4:], seed.add(block[:offset+len(entries)*indexEntrySize]).add(tail))
}
