package vhdx

import "encoding/binary"

// geometry decides the shape of the block allocation table (2.5).
type geometry struct {
	size, blockSize, sectorSize int64
}

func (g geometry) blocks() int64 { return roundUp(g.size, g.blockSize) / g.blockSize }

// index returns which entry describes a block. After each chunk of blocks
// comes an entry for a sector bitmap, which only differencing disks use.
func (g geometry) index(block int64) int64 {
	chunk := (1 << 23) * g.sectorSize / g.blockSize
	return block + block/chunk
}

func (g geometry) batLength() int64 { return (g.index(g.blocks()-1) + 1) * batEntrySize }

// A bat is the block allocation table, as it is stored.
type bat []byte

const batEntrySize = 8

func (b bat) get(index int64) batEntry {
	return batEntry(binary.LittleEndian.Uint64(b[index*batEntrySize:]))
}

func (b bat) set(index int64, e batEntry) {
	binary.LittleEndian.PutUint64(b[index*batEntrySize:], uint64(e))
}

// extend returns b lengthened for g, with zeros as the content of the blocks
// from first on. No other state promises that a block reads as zeros.
func (b bat) extend(g geometry, first int64) bat {
	b = pad(b, int(g.batLength()))
	for block := first; block < g.blocks(); block++ {
		b.set(g.index(block), stateZero)
	}
	return b
}

// A batEntry is a block's state, and its offset in the file (2.5.1).
type batEntry uint64

const (
	stateZero    = 2
	statePresent = 6
	statePartial = 7
	stateInvalid = 4
)

func (e batEntry) state() int    { return int(e & 7) }
func (e batEntry) present() bool { return e.state() == statePresent }
func (e batEntry) offset() int64 { return int64(e &^ (mib - 1)) }
