package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// ErrEscapes means that a path, or a symbolic link on it, climbs above the root.
var ErrEscapes = errors.New("it leaves the root")

// The limits of Linux, and one of our own that bounds every recursion over a
// tree: no path of PATH_MAX bytes is deeper.
const (
	maxName  = 255
	maxLinks = 40
	maxDepth = 2048
)

var (
	errNotDir = errors.New("not a directory")
	errLoop   = errors.New("too many levels of symbolic links")
	errDepth  = fmt.Errorf("it is more than %d directories deep", maxDepth)
	errName   = fmt.Errorf("a name is longer than %d bytes or holds a NUL", maxName)
)

// A place is where a path leads.
type place struct {
	names []string // from the root, free of links
	nodes []*Node  // the root, then one for each name; nil where there is none yet
}

func (p place) node() *Node { return p.nodes[len(p.nodes)-1] }

// locate follows path as the kernel would with the tree as its root, except
// that it refuses to climb above the root and carries on past missing names.
func (t *Tree) locate(path string, followLast bool) (place, error) {
	p := place{nodes: []*Node{t.root}}
	for rest, links := components(path), 0; len(rest) > 0; {
		name, dir := rest[0], p.node()
		rest = rest[1:]
		switch {
		case dir != nil && !dir.Mode.IsDir():
			return place{}, fmt.Errorf("%q is %w", "/"+strings.Join(p.names, "/"), errNotDir)
		case name == ".." && len(p.names) == 0:
			return place{}, ErrEscapes
		case name == "..":
			p.names, p.nodes = p.names[:len(p.names)-1], p.nodes[:len(p.nodes)-1]
			continue
		case len(name) > maxName || strings.ContainsRune(name, 0):
			return place{}, errName
		case len(p.names) == maxDepth:
			return place{}, errDepth
		}
		var n *Node
		if dir != nil {
			n = dir.children[name]
		}
		if n == nil || !n.isSymlink() || len(rest) == 0 && !followLast {
			p.names, p.nodes = append(p.names, name), append(p.nodes, n)
			continue
		}
		if links++; links > maxLinks {
			return place{}, errLoop
		}
		if strings.HasPrefix(n.Target, "/") {
			p.names, p.nodes = p.names[:0], p.nodes[:1]
		}
		rest = append(components(n.Target), rest...)
	}
	return p, nil
}

func components(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
}

// Resolve returns the absolute path that path leads to once every symbolic
// link on it, the last name included, is followed. It need not exist.
func (t *Tree) Resolve(path string) (string, error) {
	p, err := t.locate(path, true)
	if err != nil {
		return "", fmt.Errorf("cannot resolve %q: %w", path, err)
	}
	return "/" + strings.Join(p.names, "/"), nil
}

// Stat returns the node at path, following symbolic links. If there is none,
// the error is [fs.ErrNotExist].
func (t *Tree) Stat(path string) (*Node, error) { return t.find(path, true) }

// Lstat is [Tree.Stat], but returns a symbolic link at path itself.
func (t *Tree) Lstat(path string) (*Node, error) { return t.find(path, false) }

func (t *Tree) find(path string, followLast bool) (*Node, error) {
	p, err := t.locate(path, followLast)
	if err == nil && p.node() == nil {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find %q: %w", path, err)
	}
	return p.node(), nil
}

// ReadFile returns the content of the regular file that path leads to.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	n, err := t.Stat(path)
	if err != nil {
		return nil, err
	}
	if !n.Mode.IsRegular() {
		return nil, fmt.Errorf("cannot read %q: not a regular file", path)
	}
	return n.Content.ReadAll()
}
