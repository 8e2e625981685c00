package share

import (
	"slices"
	"strings"
	"sync"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// names is the part of the directory tree that fids refer to.
//
// A fid stands for a name, not for a file, because Linux keeps one fid for a
// name while any process uses it: that is how its next open finds what the host
// has put there since. When the guest itself renames or deletes, the nodes
// follow, and one that has lost its name is still reached through its handles.
type names struct {
	// moving is held for writing by a rename, and for reading by whoever turns
	// a node into a path and uses it. It is taken before any other lock.
	moving sync.RWMutex

	mu    sync.Mutex
	top   *node
	nodes map[edge]*node
	count quota
}

// An edge is a name in a directory.
type edge struct {
	parent *node
	name   string
}

type node struct {
	edge    // zero for the top, and once the name is lost
	refs    int
	handles []*handle // oldest first
}

func newNames() *names {
	t := &names{top: &node{refs: 1}, nodes: map[edge]*node{}}
	t.count.max = maxNodes
	return t
}

// child returns the node for a name in dir, held.
func (t *names) child(dir *node, name string) (*node, error) {
	switch {
	case name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00"):
		return nil, wire.EINVAL
	case len(name) > maxName:
		return nil, wire.ENAMETOOLONG
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.nodes[edge{dir, name}]
	if n == nil {
		if err := t.count.take(); err != nil {
			return nil, err
		}
		n = &node{edge: edge{dir, name}}
		t.nodes[n.edge] = n
		dir.refs++
	}
	n.refs++
	return n, nil
}

// parent returns the directory above n, held. The top is its own parent.
func (t *names) parent(n *node) *node {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.parent != nil {
		n = n.parent
	}
	n.refs++
	return n
}

func (t *names) hold(n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n.refs++
}

func (t *names) release(n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.releaseLocked(n)
}

func (t *names) releaseLocked(n *node) {
	for ; n != nil; n = n.parent {
		if n.refs--; n.refs > 0 {
			return
		}
		delete(t.nodes, n.edge)
		t.count.give()
	}
}

// path fails with ENOENT if n, or a directory above it, has lost its name.
func (t *names) path(n *node) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n == t.top {
		return ".", nil
	}
	var elements []string
	for size := 0; n != t.top; n = n.parent {
		if n.parent == nil {
			return "", wire.ENOENT
		}
		if size += len(n.name) + 1; size > maxPath {
			return "", wire.ENAMETOOLONG
		}
		elements = append(elements, n.name)
	}
	slices.Reverse(elements)
	return strings.Join(elements, "/"), nil
}

// unlink takes away n's name.
func (t *names) unlink(n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.releaseLocked(t.detach(n).parent)
}

// move gives n the name of target, which loses it.
func (t *names) move(n, target *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	from, to := t.detach(n), t.detach(target)
	n.edge, t.nodes[to] = to, n
	t.releaseLocked(from.parent)
}

// detach returns n's edge, and with it n's hold on the parent.
func (t *names) detach(n *node) (e edge) {
	e, n.edge = n.edge, edge{}
	delete(t.nodes, e)
	return e
}
