package share

import (
	"strings"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func (c *call) make(m wire.Make) error {
	at, err := c.place(m.At)
	if err != nil {
		return err
	}
	switch m.Mode.Type() {
	case wire.Directory, wire.FIFO, wire.Socket:
		err = c.fs.Make(at.path, m.Mode)
	case wire.Regular, 0:
		var f hostfs.File
		if f, err = c.fs.Create(at.path, m.Mode.Perm()); err == nil {
			err = f.Close()
		}
	default:
		err = wire.EPERM
	}
	if err != nil {
		return err
	}
	return c.replyQid(at.path)
}

func (c *call) symlink(m wire.Symlink) error {
	at, err := c.place(m.At)
	switch {
	case err != nil:
		return err
	case m.Target == "" || strings.Contains(m.Target, "\x00"):
		return wire.EINVAL
	case len(m.Target) > maxTarget:
		return wire.ENAMETOOLONG
	}
	if err := c.fs.Symlink(at.path, m.Target); err != nil {
		return err
	}
	return c.replyQid(at.path)
}

func (c *call) hardlink(m wire.Hardlink) error {
	from, err := c.fidSpot(m.Fid)
	if err != nil {
		return err
	}
	to, err := c.place(m.At)
	if err != nil {
		return err
	}
	return patiently(func() error { return c.fs.Link(from.path, to.path) })
}

func (c *call) unlink(m wire.Unlink) error {
	at, err := c.place(m.At)
	if err != nil {
		return err
	}
	return c.delete(at, m.IsDir)
}

func (c *call) remove(m wire.Remove) error {
	f, err := c.fid(m.Fid)
	if err != nil {
		return err
	}
	at, err := c.spot(f.node)
	if err != nil {
		return err
	}
	return c.delete(at, f.isDir)
}

func (c *call) delete(at spot, isDir bool) error {
	if at.node == c.names.top {
		return wire.EBUSY
	}
	err := patiently(func() error { return c.fs.Remove(at.path, isDir) })
	if err == nil {
		c.names.unlink(at.node)
	}
	return err
}
