package share

import (
	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// accessOf ignores O_APPEND, as the whole server does: Linux sends the offset
// of an append, and writes mapped pages back through any fid that is writable.
func accessOf(flags wire.OpenFlags) hostfs.Access {
	switch {
	case flags&wire.OpenReadWrite != 0:
		return hostfs.Read | hostfs.Write
	case flags&wire.OpenWriteOnly != 0:
		return hostfs.Write
	}
	return hostfs.Read
}

func (c *call) open(m wire.Open) error {
	f, err := c.fid(m.Fid)
	access := accessOf(m.Flags)
	switch {
	case err != nil:
		return err
	case f.handle != nil:
		return wire.EBADF
	case c.readOnly && (access.Has(hostfs.Write) || m.Flags&wire.OpenTruncate != 0):
		return wire.EROFS
	case f.isDir && access.Has(hostfs.Write):
		return wire.EISDIR
	case f.isDir:
		return c.openDir(m.Fid, f)
	}
	at, err := c.spot(f.node)
	if err != nil {
		// The guest has deleted the file, and reopens it through /proc/self/fd.
		if h := c.names.findFile(f.node, access); h != nil {
			return c.opened(m.Fid, f, h, m.Flags)
		}
		return err
	}
	h, err := c.openFile(at, access, func() (hostfs.File, error) {
		file, err := c.fs.Open(at.path, access)
		if hostfs.Errno(err) == wire.ENOENT && m.Flags&wire.OpenCreate != 0 && !c.readOnly {
			// The host has deleted a file that the guest holds open, and so
			// believes to exist. The mode that was asked for is not sent.
			return c.fs.Create(at.path, 0o644)
		}
		return file, err
	})
	if err != nil {
		return err
	}
	return c.opened(m.Fid, f, h, m.Flags)
}

func (c *call) create(m wire.Create) error {
	dir, err := c.fid(m.At.Dir)
	if err != nil {
		return err
	}
	at, err := c.place(m.At)
	if err != nil {
		return err
	}
	access := accessOf(m.Flags)
	h, err := c.openFile(at, access, func() (hostfs.File, error) {
		file, err := c.fs.Create(at.path, m.Perm)
		if hostfs.Errno(err) == wire.EEXIST && m.Flags&wire.OpenExclusive == 0 {
			return c.fs.Open(at.path, access)
		}
		return file, err
	})
	if err != nil {
		return err
	}
	return c.opened(m.At.Dir, dir, h, m.Flags)
}

// openFile returns a handle, held, for the file that open gives.
func (c *call) openFile(at spot, access hostfs.Access, open func() (hostfs.File, error)) (*handle, error) {
	if err := c.files.take(); err != nil {
		return nil, err
	}
	h := &handle{node: at.node, access: access, quota: &c.files}
	err := patiently(func() (err error) {
		h.file, err = open()
		return err
	})
	if err != nil {
		c.files.give()
		return nil, err
	}
	c.names.addHandle(h)
	return h, nil
}

// opened finishes opening a file: it puts a fid that takes over h in old's place.
func (c *call) opened(id wire.Fid, old *fid, h *handle, flags wire.OpenFlags) error {
	access := accessOf(flags)
	a, err := h.stat()
	if err == nil && flags&wire.OpenTruncate != 0 && access.Has(hostfs.Write) {
		err = h.truncate(0)
	}
	if err != nil {
		c.names.releaseHandle(h)
		return err
	}
	c.reply.Opened(a.Qid())
	return c.session.fids.put(id, old, &fid{node: h.node, handle: h, access: access})
}

func (c *call) openDir(id wire.Fid, old *fid) error {
	if err := c.dirs.take(); err != nil {
		return err
	}
	l := &listing{}
	if err := c.rewind(l, old.node); err != nil {
		c.dirs.give()
		return err
	}
	c.reply.Opened(l.ahead[0].Qid)
	h := &handle{node: old.node, quota: &c.dirs, listing: l}
	c.names.addHandle(h)
	return c.session.fids.put(id, old, &fid{node: old.node, isDir: true, handle: h, access: hostfs.Read})
}
