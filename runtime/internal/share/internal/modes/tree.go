package modes

import (
	"strings"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/winname"
)

const (
	// nodeCost is the memory that a node can take, apart from its name.
	nodeCost = 320
	// maxCost bounds a table's memory, at about 190,000 files.
	maxCost = 64 << 20
)

// An op is the kind of a change.
type op string

const (
	opSet    op = "set"
	opRemove op = "remove"
	opMove   op = "move" // takes effect if opDone follows
	opDone   op = "done"
	opUndone op = "undone"
)

// A change is a line of the journal.
type change struct {
	Op   op     `json:"op"`
	Path string `json:"path,omitzero"`
	To   string `json:"to,omitzero"`
	Record
}

// A tree is the sum of a journal's changes.
type tree struct {
	top    node
	cost   int
	moving *change // awaits its outcome
}

// A node exists while it or something below it has a record.
type node struct {
	name     string // as last written; its key in the parent is folded
	record   Record
	children map[string]*node
}

func (t *tree) apply(c change) {
	moving := t.moving
	t.moving = nil
	switch c.Op {
	case opSet:
		t.edit(&t.top, elements(c.Path), func(n *node) { n.record = c.Record })
	case opRemove:
		t.replace(c.Path, node{})
	case opMove:
		t.moving = &c
	case opDone:
		if moving != nil {
			t.replace(moving.To, t.replace(moving.Path, node{}))
		}
	}
}

// replace puts a subtree at path, and returns the one that was there.
func (t *tree) replace(path string, with node) (old node) {
	t.edit(&t.top, elements(path), func(n *node) {
		old, n.record, n.children = *n, with.record, with.children
	})
	t.cost += with.costBelow() - old.costBelow()
	return old
}

// edit lets do change the node that names lead to from n. Nodes on the way are
// made if need be, and dropped if they end up empty.
func (t *tree) edit(n *node, names []string, do func(*node)) {
	if len(names) == 0 {
		do(n)
		return
	}
	key := winname.Fold(names[0])
	child := n.children[key]
	if child == nil {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		child = &node{name: strings.Clone(names[0])}
		n.children[strings.Clone(key)] = child
		t.cost += child.cost()
	}
	t.edit(child, names[1:], do)
	if child.record == (Record{}) && len(child.children) == 0 {
		t.cost -= child.cost()
		if delete(n.children, key); len(n.children) == 0 {
			n.children = nil
		}
	}
}

func (t *tree) find(path string) *node {
	n := &t.top
	for _, name := range elements(winname.Fold(path)) {
		if n = n.children[name]; n == nil {
			return nil
		}
	}
	return n
}

func (n *node) cost() int { return nodeCost + 2*len(n.name) }

func (n *node) costBelow() (sum int) {
	for _, child := range n.children {
		sum += child.cost() + child.costBelow()
	}
	return sum
}

// walk visits every node, and what is below it if visit agrees.
func (t *tree) walk(visit func(path string, n *node) bool) {
	var below func(n *node, path []byte)
	below = func(n *node, path []byte) {
		prefix := len(path)
		for _, child := range n.children {
			if path = append(path[:prefix], child.name...); visit(string(path), child) {
				below(child, append(path, '/'))
			}
		}
	}
	if visit(".", &t.top) {
		below(&t.top, nil)
	}
}

func elements(path string) []string {
	if path == "." {
		return nil
	}
	return strings.Split(path, "/")
}
