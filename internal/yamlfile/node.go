package yamlfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/hatchery/hatchery/internal/hint"
)

// A kind is a shape of value, named as errors name it.
type kind string

const (
	null    kind = "nothing"
	scalar  kind = "a single value"
	list    kind = "a list"
	mapping kind = "keys with values"
)

// A node is a value with its aliases and merge keys resolved.
type node struct {
	kind kind
	// text is a scalar as it was written: YAML's own typing would turn the
	// mode 0644 into 420, and the version 1.10 into 1.1.
	text     string
	children []child
	// weight is about the number of bytes that the node takes without aliases.
	weight int
}

// A child is an item of a list, or with a key an entry of a mapping.
type child struct {
	key  string
	line int
	*node
}

const (
	nodeWeight = 16
	quoteHint  = "put a value that begins with %s in quotes"
)

var coreTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!seq", "!!map"}

type converter struct {
	file    Position
	anchors map[string]*node
}

func (c *converter) convert(source ast.Node) (*node, error) {
	switch source := source.(type) {
	case nil, *ast.NullNode, *ast.CommentGroupNode:
		return &node{kind: null}, nil
	case *ast.LiteralNode:
		return c.convert(source.Value)
	case *ast.MappingKeyNode:
		return c.convert(source.Value)
	case *ast.StringNode:
		return &node{kind: scalar, text: source.Value, weight: len(source.Value)}, nil
	case *ast.TagNode:
		if !slices.Contains(coreTags, source.Start.Value) {
			return nil, hint.Wrap(c.at(source).Errorf("the tag %q is not supported", source.Start.Value), quoteHint, "!")
		}
		return c.convert(source.Value)
	case *ast.AnchorNode:
		n, err := c.convert(source.Value)
		c.anchors[source.Name.GetToken().Value] = n
		return n, err
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if n := c.anchors[name]; n != nil {
			return n, nil
		}
		return nil, hint.Wrap(c.at(source).Errorf("*%s refers to no anchor above it", name), quoteHint, "*")
	case *ast.SequenceNode:
		return c.list(source.Values)
	case *ast.MappingNode:
		return c.mapping(source.Values)
	case *ast.MappingValueNode:
		return c.mapping([]*ast.MappingValueNode{source})
	}
	text := source.GetToken().Value
	return &node{kind: scalar, text: text, weight: len(text)}, nil
}

func (c *converter) list(items []ast.Node) (*node, error) {
	n := &node{kind: list}
	for _, item := range items {
		value, err := c.child(n, item)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child{"", lineOf(item), value})
	}
	return n, nil
}

func (c *converter) mapping(entries []*ast.MappingValueNode) (*node, error) {
	n := &node{kind: mapping}
	var merged []child
	lines := map[string]int{}
	for _, entry := range entries {
		key, err := c.child(n, entry.Key)
		if err != nil {
			return nil, err
		}
		value, err := c.child(n, entry.Value)
		if err != nil {
			return nil, err
		}
		first, repeated := lines[key.text]
		switch {
		case entry.Key.IsMergeKey():
			sources := []child{{node: value}}
			if value.kind == list {
				sources = value.children
			}
			for _, source := range sources {
				if source.kind != mapping {
					return nil, c.at(entry.Key).Errorf("<< cannot merge %s", source.kind)
				}
				merged = append(merged, source.children...)
			}
		case repeated:
			return nil, c.at(entry.Key).Errorf("the key %q is already given on line %d", key.text, first)
		default:
			lines[key.text] = lineOf(entry.Key)
			n.children = append(n.children, child{key.text, lineOf(entry.Key), value})
		}
	}
	for _, entry := range merged {
		if _, overridden := lines[entry.key]; !overridden {
			lines[entry.key] = entry.line
			n.children = append(n.children, entry)
		}
	}
	return n, nil
}

// child converts source, and adds its weight to the parent's.
func (c *converter) child(parent *node, source ast.Node) (*node, error) {
	n, err := c.convert(source)
	if err != nil {
		return nil, err
	}
	if parent.weight += nodeWeight + n.weight; parent.weight > maxExpanded {
		return nil, c.at(source).Errorf("aliases expand the file to more than %d MiB", maxExpanded>>20)
	}
	return n, nil
}

func (c *converter) at(source ast.Node) Position { return c.file.onLine(lineOf(source)) }

func lineOf(source ast.Node) int {
	if source == nil || source.GetToken() == nil {
		return 0
	}
	return source.GetToken().Position.Line
}
