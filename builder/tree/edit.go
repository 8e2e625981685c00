package tree

import (
	"errors"
	"fmt"
)

// Put gives n the name path, in place of whatever had it.
//
// Symbolic links that lead to the last name are followed, and missing
// directories are made with mode 0755, owned by root. A directory put on a
// directory only changes its attributes: the node that was there stays, with
// its entries. Nothing else may replace a directory that has entries.
func (t *Tree) Put(path string, n *Node) error {
	p, err := t.locate(path, false)
	if err != nil {
		return fmt.Errorf("cannot add %q: %w", path, err)
	}
	if old := p.node(); old != nil && old.Mode.IsDir() {
		if n.Mode.IsDir() {
			old.Mode, old.UID, old.GID, old.ModTime, old.Xattrs = n.Mode, n.UID, n.GID, n.ModTime, n.Xattrs
			return nil
		}
		if old == t.root || len(old.children) > 0 {
			return fmt.Errorf("cannot add %q: a directory is in its place", path)
		}
	}
	p.nodes[len(p.names)] = n
	for i, name := range p.names {
		if p.nodes[i+1] == nil {
			p.nodes[i+1] = newDir()
		}
		p.nodes[i].setChild(name, p.nodes[i+1])
	}
	return nil
}

// Link makes path another name for the node at existing, as link(2) does.
func (t *Tree) Link(existing, path string) error {
	n, err := t.Lstat(existing)
	if err == nil && n.Mode.IsDir() {
		err = fmt.Errorf("%q is a directory", existing)
	}
	if err != nil {
		return fmt.Errorf("cannot make the hard link %q: %w", path, err)
	}
	return t.Put(path, n)
}

// Remove takes away the name path, and all that is below it. It does not
// follow a symbolic link at path itself, and does nothing if there is no such name.
func (t *Tree) Remove(path string) error {
	p, err := t.locate(path, false)
	switch {
	case errors.Is(err, errNotDir):
	case err != nil:
		return fmt.Errorf("cannot remove %q: %w", path, err)
	case len(p.names) == 0:
		return errors.New("cannot remove the root")
	case p.node() != nil:
		last := len(p.names) - 1
		delete(p.nodes[last].children, p.names[last])
	}
	return nil
}
