package ext4

import (
	"errors"
	"slices"
)

// A run is consecutive blocks of the disk.
type run struct{ start, count int64 }

func (r run) end() int64 { return r.start + r.count }

// A layout says where the fixed structures of a filesystem lie, and hands out
// the other blocks from the front.
type layout struct {
	blocks, groups int64
	inodesPerGroup int64
	journalBlocks  int64
	tables         []groupTables
	supers         []run // each superblock with its descriptors

	next  int64 // the first block not yet considered
	ahead []run // the supers at or after next
	used  []run // what has been handed out, in order
}

// groupTables are the first blocks of one group's structures.
type groupTables struct{ blockBitmap, inodeBitmap, inodeTable int64 }

var errFull = errors.New("the files have outgrown the space that they were measured to need")

// newLayout arranges a filesystem of size bytes that is to hold the given
// number of inodes. Whether it does is for [layout.shortfall] to say.
func newLayout(size, inodes int64) *layout {
	l := &layout{blocks: min(size/blockSize, 1<<32-blocksPerGroup)}
	l.groups = divUp(l.blocks, blocksPerGroup)
	if last := l.groups - 1; last > 0 && hasSuper(last) && l.blocks-last*blocksPerGroup <= 1+l.descriptorBlocks() {
		l.groups, l.blocks = last, last*blocksPerGroup // too short for its own backup
	}
	// One inode for each 16 KiB, as is usual; up to twice that on a small disk,
	// which node_modules would exhaust; and a quarter more than are needed now.
	wanted := max(l.blocks/4, min(l.blocks/2, 1<<17), inodes+inodes/4)
	l.inodesPerGroup = min(divUp(divUp(wanted, l.groups), inodesPerBlock)*inodesPerBlock, blocksPerGroup)
	l.journalBlocks = min(max(l.blocks/64, minJournalBlocks), maxJournalBlocks)

	for group := range l.groups {
		if hasSuper(group) {
			l.supers = append(l.supers, run{group * blocksPerGroup, 1 + l.descriptorBlocks()})
		}
	}
	l.ahead = l.supers
	l.tables = make([]groupTables, l.groups)
	for i := range l.tables {
		l.tables[i].blockBitmap = l.takeWhole(1)
	}
	for i := range l.tables {
		l.tables[i].inodeBitmap = l.takeWhole(1)
	}
	for i := range l.tables {
		l.tables[i].inodeTable = l.takeWhole(l.inodesPerGroup / inodesPerBlock)
	}
	return l
}

func (l *layout) descriptorBlocks() int64 { return divUp(l.groups, groupsPerBlock) }

// overhead returns the number of blocks that can never hold a file.
func (l *layout) overhead() int64 {
	return int64(len(l.supers))*l.supers[0].count + l.groups*(2+l.inodesPerGroup/inodesPerBlock) + l.journalBlocks
}

// hasSuper reports whether a group begins with a superblock: 0, 1 and the
// powers of 3, 5 and 7 do.
func hasSuper(group int64) bool {
	return group == 0 || slices.ContainsFunc([]int64{3, 5, 7}, func(base int64) bool {
		power := int64(1)
		for power < group {
			power *= base
		}
		return power == group
	})
}

// take hands out the next count blocks, or as many as come before a superblock.
func (l *layout) take(count int64) run {
	if len(l.ahead) > 0 && l.next == l.ahead[0].start {
		l.next, l.ahead = l.ahead[0].end(), l.ahead[1:]
	}
	if len(l.ahead) > 0 {
		count = min(count, l.ahead[0].start-l.next)
	}
	r := run{l.next, count}
	l.next = r.end()
	if last := len(l.used) - 1; last >= 0 && l.used[last].end() == r.start {
		l.used[last].count += count
	} else {
		l.used = append(l.used, r)
	}
	return r
}

// takeWhole hands out count consecutive blocks, and returns the first.
func (l *layout) takeWhole(count int64) int64 {
	if len(l.ahead) > 0 && l.next+count > l.ahead[0].start {
		l.next = l.ahead[0].start
	}
	return l.take(count).start
}

// shortfall returns by how many blocks a fresh layout is too small for a tree
// that needs these blocks and inodes. It is not positive if the tree fits.
func (l *layout) shortfall(blocks, inodes int64) int64 {
	if inodes > l.groups*l.inodesPerGroup {
		return max((divUp(inodes, blocksPerGroup)-1)*blocksPerGroup-l.blocks, 1)
	}
	needed := l.next + l.journalBlocks + blocks
	for _, super := range l.ahead {
		needed += super.count + maxExtentDepth // it splits an extent, which may add a block to each level
	}
	return needed - l.blocks
}
