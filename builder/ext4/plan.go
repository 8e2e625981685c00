package ext4

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"

	"github.com/hatchery/hatchery/builder/tree"
)

// A plan is a tree with its inodes numbered in the order of their paths, and
// checked against the limits of ext4.
type plan struct {
	tree     *tree.Tree
	hashSeed hashSeed
	inodes   []inode // inode n is at n-1
	// metadataBlocks counts directories, long links and attribute blocks.
	metadataBlocks int64
}

// An inode is a node, and where its parts have been put.
type inode struct {
	node       *tree.Node // nil if the number is reserved
	dir        *directory
	xattrs     *xattrs
	size       int64
	links      uint32
	blocks     uint32 // of data, extents and attributes
	xattrBlock uint32
	blockMap   blockMap
}

const (
	maxLinks      = 65000
	maxFileSize   = (1<<32 - 1) * blockSize
	lostFoundName = "lost+found"
)

type planner struct {
	plan
	numbers map[*tree.Node]uint32
}

func newPlan(t *tree.Tree, seed hashSeed) (*plan, error) {
	count := lostFoundInode
	for range t.All() {
		count++
	}
	p := planner{
		plan:    plan{tree: t, hashSeed: seed, inodes: make([]inode, lostFoundInode, count+1)},
		numbers: make(map[*tree.Node]uint32, count),
	}
	if err := p.add(t.Root(), rootInode, rootInode); err != nil {
		return nil, err
	}
	result := p.plan // without the numbers
	return &result, nil
}

// add plans a node, and everything below it, as the inode with this number.
func (p *planner) add(n *tree.Node, number, parent uint32) error {
	p.numbers[n] = number
	p.inodes[number-1] = inode{node: n, links: 1}
	in := &p.inodes[number-1]
	err := check(n, number)
	if err == nil && len(n.Xattrs) > 0 {
		in.xattrs, err = packXattrs(n.Xattrs)
	}
	if err != nil {
		return p.blame(number, err)
	}
	if in.xattrs != nil && len(in.xattrs.inBlock) > 0 {
		p.metadataBlocks++
	}
	switch n.Mode.Type() {
	case 0:
		in.size = n.Content.Size()
	case fs.ModeSymlink:
		if in.size = int64(len(n.Target)); in.size >= blockMapSize {
			p.metadataBlocks++
		}
	case fs.ModeDir:
		return p.addDirectory(n, number, parent)
	}
	return nil
}

func (p *planner) addDirectory(n *tree.Node, number, parent uint32) error {
	names := n.Names()
	if number == rootInode && n.Child(lostFoundName) == nil {
		names = append(names, lostFoundName)
	}
	dir := &directory{self: number, parent: parent, entries: make([]dirEntry, len(names))}
	links := uint32(2)
	for i, name := range names {
		child := n.Child(name)
		if child == nil {
			child = &tree.Node{Mode: fs.ModeDir | 0o700, ModTime: n.ModTime}
		}
		childNumber, err := p.link(child, number, number == rootInode && name == lostFoundName)
		if err != nil {
			return err
		}
		dir.entries[i] = dirEntry{name: name, inode: childNumber, kind: fileTypes[child.Mode.Type()].entry}
		if child.Mode.IsDir() {
			links++
		}
	}
	if err := dir.arrange(p.hashSeed); err != nil {
		return p.blame(number, err)
	}
	if links > maxLinks {
		links = 1 // "too many to count"
	}
	in := &p.inodes[number-1]
	in.dir, in.links, in.size = dir, links, dir.blocks()*blockSize
	p.metadataBlocks += dir.blocks() + treeBlocks(divUp(dir.blocks(), maxExtentLength))
	return nil
}

// link gives a node one more name, in parent, and returns its number.
func (p *planner) link(n *tree.Node, parent uint32, isLostFound bool) (uint32, error) {
	number, known := p.numbers[n]
	switch {
	case isLostFound && !n.Mode.IsDir():
		return 0, errors.New(`cannot store "/lost+found": ext4 needs that name for a directory`)
	case known && n.Mode.IsDir():
		return 0, p.blame(number, errors.New("a directory has a second name"))
	case known && p.inodes[number-1].links == maxLinks:
		return 0, p.blame(number, fmt.Errorf("it has more than %d hard links", maxLinks))
	case known:
		p.inodes[number-1].links++
		return number, nil
	case isLostFound:
		number = lostFoundInode
	default:
		p.inodes = append(p.inodes, inode{})
		number = uint32(len(p.inodes))
	}
	return number, p.add(n, number, parent)
}

func check(n *tree.Node, number uint32) error {
	switch kind := n.Mode.Type(); {
	case fileTypes[kind].mode == 0, number == rootInode && kind != fs.ModeDir:
		return fmt.Errorf("it cannot have the mode %v", n.Mode)
	case kind == fs.ModeSymlink && (n.Target == "" || len(n.Target) >= blockSize || strings.ContainsRune(n.Target, 0)):
		return fmt.Errorf("a link's target must have 1 to %d bytes, and no NUL", blockSize-1)
	case kind&fs.ModeDevice != 0 && (n.Major >= 1<<12 || n.Minor >= 1<<20):
		return fmt.Errorf("Linux has no device %d:%d", n.Major, n.Minor) //nolint:staticcheck // a proper noun
	case n.Content.Size() < 0 || n.Content.Size() > maxFileSize:
		return errors.New("a file must be smaller than 16 TiB")
	}
	return nil
}

// files yields the regular files that have content, with their numbers.
func (p *plan) files() iter.Seq2[uint32, *inode] {
	return func(yield func(uint32, *inode) bool) {
		for i := range p.inodes {
			in := &p.inodes[i]
			if i+1 > lostFoundInode && in.node.Mode.IsRegular() && in.size > 0 && !yield(uint32(i+1), in) {
				return
			}
		}
	}
}

// blame names the file that err is about. Paths are not kept: it looks one up.
func (p *plan) blame(number uint32, err error) error {
	for path, n := range p.tree.All() {
		if n == p.inodes[number-1].node {
			return fmt.Errorf("cannot store %q: %w", path, err)
		}
	}
	return err
}
