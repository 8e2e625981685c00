//go:build linux && amd64

package fakeroot

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	capability = "security.capability"
	// The limits of xattr(7).
	maxXattrName = 255
	maxXattrSize = 64 << 10
)

// xattrs returns a copy of a file's attributes.
func (s *Supervisor) xattrs(st *unix.Stat_t) map[string][]byte {
	n := s.inodes[keyOf(st)]
	if n == nil {
		return nil
	}
	xattrs := maps.Clone(n.xattrs)
	if value, ok := xattrs[accessACL]; ok {
		xattrs[accessACL] = aclWithMode(value, st.Mode)
	}
	return xattrs
}

func (f *file) setXattr(name string, value []byte) error {
	if isACL(name) {
		if needed, err := f.applyACL(name, value); err != nil {
			return err
		} else if !needed {
			return f.removeXattr(name)
		}
	}
	return f.edit(func(n *inode) {
		if n.xattrs == nil {
			n.xattrs = map[string][]byte{}
		}
		n.xattrs[name] = value
	})
}

func (f *file) removeXattr(name string) error {
	return f.edit(func(n *inode) { delete(n.xattrs, name) })
}

// changeXattr checks that the caller may change the attribute that the call's
// second argument names, and then calls change.
func (c *call) changeXattr(o operand, change func(f *file, name string, exists bool) error) (int64, error) {
	return c.with(o, func(f *file) (int64, error) {
		name, err := c.text(c.Args[1])
		if err != nil {
			return 0, err
		}
		who, err := c.identity()
		switch namespace, rest, _ := strings.Cut(name, "."); {
		case err != nil:
			return 0, err
		case len(name) > maxXattrName:
			return 0, unix.ERANGE
		case rest == "" || namespace != "user" && namespace != "trusted" && namespace != "security" && !isACL(name):
			return 0, unix.ENOTSUP
		case namespace == "user" && !f.is(unix.S_IFREG) && !f.is(unix.S_IFDIR),
			(namespace == "trusted" || namespace == "security") && !who.privileged():
			return 0, unix.EPERM
		}
		_, exists := c.xattrs(&f.Stat_t)[name]
		return 0, change(f, name, exists)
	})
}

func (c *call) setxattr(o operand) (int64, error) {
	return c.changeXattr(o, func(f *file, name string, exists bool) error {
		switch size, flags := c.Args[3], c.Args[4]; {
		case size > maxXattrSize:
			return unix.E2BIG
		case flags&unix.XATTR_CREATE != 0 && exists:
			return unix.EEXIST
		case flags&unix.XATTR_REPLACE != 0 && !exists:
			return unix.ENODATA
		}
		value := make([]byte, c.Args[3])
		if err := c.read(c.Args[2], value); err != nil {
			return err
		}
		return f.setXattr(name, value)
	})
}

func (c *call) removexattr(o operand) (int64, error) {
	return c.changeXattr(o, func(f *file, name string, exists bool) error {
		if !exists && !isACL(name) {
			return unix.ENODATA
		}
		return f.removeXattr(name)
	})
}

func (c *call) getxattr(o operand) (int64, error) {
	return c.with(o, func(f *file) (int64, error) {
		name, err := c.text(c.Args[1])
		if err != nil {
			return 0, err
		}
		value, ok := c.xattrs(&f.Stat_t)[name]
		if !ok {
			return 0, unix.ENODATA
		}
		return c.fill(c.Args[2], c.Args[3], value)
	})
}

func (c *call) listxattr(o operand) (int64, error) {
	return c.with(o, func(f *file) (int64, error) {
		var list []byte
		for _, name := range slices.Sorted(maps.Keys(c.xattrs(&f.Stat_t))) {
			list = append(append(list, name...), 0)
		}
		return c.fill(c.Args[1], c.Args[2], list)
	})
}

// fill puts value in the caller's buffer. An empty buffer asks for the length.
func (c *call) fill(buffer, room uint64, value []byte) (int64, error) {
	switch {
	case room == 0:
		return int64(len(value)), nil
	case room < uint64(len(value)):
		return 0, unix.ERANGE
	}
	return int64(len(value)), c.write(buffer, value)
}
