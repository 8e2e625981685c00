// Package tree holds a Linux file tree in memory: names, owners, modes and
// extended attributes, none of which the host's own filesystem has to be able
// to store. The bytes of files stay where they are until they are read.
//
// Start with [New], [ReadDir] or [ReadTar]. Paths are separated by slashes and
// start at the tree's root, with or without a leading slash. No path, and no
// symbolic link that is followed, can reach anything outside the tree.
//
// Several goroutines may read a tree, as long as none changes it.
package tree

import (
	"io/fs"
	"iter"
	"maps"
	"slices"
	"time"
)

// A Node is an inode. A node that has several names is a hard link; a
// directory must have only one.
type Node struct {
	// Mode is the type and the permissions, with the setuid, setgid and sticky bits.
	Mode     fs.FileMode
	UID, GID uint32
	// Major and Minor are the numbers of a device.
	Major, Minor uint32
	// ModTime also serves as the times of access, change and creation.
	ModTime time.Time
	// Xattrs maps full names, such as "security.capability", to values in the
	// form that getxattr(2) returns.
	Xattrs map[string][]byte
	// Target is where a symbolic link points.
	Target string
	// Content is the bytes of a regular file.
	Content Content

	children map[string]*Node
}

// Child returns the entry of a directory that has this name, or nil.
func (n *Node) Child(name string) *Node { return n.children[name] }

// Names returns the names in a directory, sorted bytewise.
func (n *Node) Names() []string {
	names := slices.AppendSeq(make([]string, 0, len(n.children)), maps.Keys(n.children))
	slices.Sort(names)
	return names
}

func (n *Node) isSymlink() bool { return n.Mode&fs.ModeSymlink != 0 }

func (n *Node) setChild(name string, child *Node) {
	if n.children == nil {
		n.children = map[string]*Node{}
	}
	n.children[name] = child
}

// A Tree is a root directory and everything below it.
type Tree struct {
	root *Node
}

// New returns a tree that is an empty directory, owned by root.
func New() *Tree { return &Tree{root: newDir()} }

func newDir() *Node { return &Node{Mode: fs.ModeDir | 0o755} }

// Root returns the root directory.
func (t *Tree) Root() *Node { return t.root }

// All yields every absolute path and its node, starting with "/". A directory
// comes before its entries, which come in bytewise order. The loop may remove
// what it was last given; the entries of a removed directory are then skipped.
func (t *Tree) All() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		_ = yield("/", t.root) && walk("", t.root, yield)
	}
}

func walk(dir string, n *Node, yield func(string, *Node) bool) bool {
	for _, name := range n.Names() {
		path, child := dir+"/"+name, n.children[name]
		if child != nil && !yield(path, child) {
			return false
		}
		if child = n.children[name]; child != nil && len(child.children) > 0 && !walk(path, child, yield) {
			return false
		}
	}
	return true
}

// Clone returns a tree that can be changed without changing t. The two share
// only file content and the bytes of attribute values.
func (t *Tree) Clone() *Tree {
	copies := map[*Node]*Node{}
	var clone func(*Node) *Node
	clone = func(n *Node) *Node {
		if c := copies[n]; c != nil {
			return c
		}
		c := *n
		copies[n] = &c
		c.Xattrs, c.children = maps.Clone(n.Xattrs), nil
		for name, child := range n.children {
			c.setChild(name, clone(child))
		}
		return &c
	}
	return &Tree{root: clone(t.root)}
}

// ClampTimes moves every modification time that is later than epoch back to it.
func (t *Tree) ClampTimes(epoch time.Time) {
	for _, n := range t.All() {
		if n.ModTime.After(epoch) {
			n.ModTime = epoch
		}
	}
}
