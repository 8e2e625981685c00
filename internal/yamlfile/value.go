package yamlfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/suggest"
)

// A Value is a part of a document.
type Value struct {
	Position
	node *node
}

// IsNull reports whether the value is absent, left empty, or null.
func (v Value) IsNull() bool { return v.node.kind == null }

// IsMapping reports whether the value consists of keys with values.
func (v Value) IsMapping() bool { return v.node.kind == mapping }

func (v Value) expect(want kind) error {
	if v.node.kind == want || v.IsNull() && want != scalar {
		return nil
	}
	err := v.Errorf("expected %s, found %s", want, v.node.kind)
	switch {
	case want == scalar && !v.IsNull():
		return hint.Wrap(err, "put text that holds \": \" or begins with a bracket in single quotes")
	case want == list:
		return hint.Wrap(err, "write a list as [one, two], or with each item on a line that begins with \"- \"")
	}
	return err
}

func (v Value) entry(c child) Value {
	return Value{Position{v.File, c.line, strings.TrimPrefix(v.Key+"."+c.key, ".")}, c.node}
}

// Get returns the value of a key, which is null if there is no such key.
func (v Value) Get(key string) Value {
	for _, c := range v.node.children {
		if v.IsMapping() && c.key == key {
			return v.entry(c)
		}
	}
	return v.entry(child{key, v.Line, &node{kind: null}})
}

// Each calls read for every key of a mapping, in the file's order.
func (v Value) Each(read func(key string, value Value) error) error {
	if err := v.expect(mapping); err != nil {
		return err
	}
	for _, c := range v.node.children {
		if err := read(c.key, v.entry(c)); err != nil {
			return err
		}
	}
	return nil
}

// Keys says how to read each key that a mapping may have.
type Keys map[string]func(Value) error

// Near returns the keys that a user who typed key may have meant.
func (k Keys) Near(key string) []string { return suggest.Near(key, slices.Collect(maps.Keys(k))) }

// Decode reads a mapping. An unknown key is an error, and a key without a
// value is as good as absent.
func (v Value) Decode(keys Keys) error {
	return v.DecodeWith(keys, func(key string, value Value) error {
		return suggesting(value.Errorf("unknown key"), key, slices.Sorted(maps.Keys(keys)))
	})
}

// DecodeWith is like [Value.Decode], but hands unknown keys to other.
func (v Value) DecodeWith(keys Keys, other func(key string, value Value) error) error {
	return v.Each(func(key string, value Value) error {
		read, known := keys[key]
		switch {
		case !known:
			return other(key, value)
		case value.IsNull():
			return nil
		}
		return read(value)
	})
}

func suggesting(err error, typed string, known []string) error {
	if near := suggest.Near(typed, known); len(near) > 0 {
		return hint.Wrap(err, "did you mean %q?", near[0])
	}
	return hint.Wrap(err, "use one of: %s", strings.Join(known, ", "))
}

// Into returns an element of [Keys] that stores what read returns.
func Into[T any](target *T, read func(Value) (T, error)) func(Value) error {
	return func(v Value) (err error) {
		*target, err = read(v)
		return err
	}
}

// ListOf returns a reader of lists whose items read understands.
func ListOf[T any](read func(Value) (T, error)) func(Value) ([]T, error) {
	return func(v Value) ([]T, error) {
		if err := v.expect(list); err != nil {
			return nil, err
		}
		var items []T
		for i, c := range v.node.children {
			item, err := read(Value{Position{v.File, c.line, fmt.Sprintf("%s[%d]", v.Key, i)}, c.node})
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
}
