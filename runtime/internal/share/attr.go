package share

import (
	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

const (
	// guestOwner is the user and group of every file: the guest's own user.
	guestOwner = 1000
	// preferredTransfer is st_blksize: the largest power of two that fits in one
	// message of a mount with MountOptions.
	preferredTransfer = 128 << 10
)

// A subject is the file that a request about attributes concerns.
type subject struct {
	attr   wire.Attr
	at     spot
	handle *handle // the way to the file, if at is not
}

// subject finds a fid's file under its name, or else through a handle. Linux
// sends fstat and fchmod on the name's fid, not on the one that it opened, and
// they must go on working once the name is gone.
func (c *call) subject(f *fid) (s subject, err error) {
	if s.at, err = c.spot(f.node); err == nil {
		s.attr, err = c.fs.Stat(s.at.path)
	}
	h := f.handle
	if errno := hostfs.Errno(err); h == nil && (errno == wire.ENOENT || errno == wire.ENOTDIR) {
		if h = c.names.findFile(f.node, 0); h != nil {
			c.heldHandles = append(c.heldHandles, h)
		}
	}
	if h == nil || h.listing != nil {
		return s, err
	}
	open, openErr := h.stat()
	if err == nil && open.ID == s.attr.ID {
		return s, nil
	}
	return subject{attr: open, handle: h}, openErr
}

func (c *call) getattr(m wire.Getattr) error {
	f, err := c.fid(m.Fid)
	if err != nil {
		return err
	}
	s, err := c.subject(f)
	c.reply.Attr(s.attr, guestOwner, preferredTransfer)
	return err
}

// setattr accepts a change of owner and does nothing about it, so that tar and
// cp -a work for root.
func (c *call) setattr(m wire.Setattr) error {
	f, err := c.fid(m.Fid)
	if err != nil {
		return err
	}
	s, err := c.subject(f)
	if err == nil && m.Size != nil {
		err = c.resize(f, s, *m.Size)
	}
	if err == nil && m.Perm != nil {
		err = c.chmod(s, *m.Perm)
	}
	if err == nil && (m.Atime != nil || m.Mtime != nil) {
		// Linux adds the time to every truncation, which one who may write
		// the file but does not own it cannot set.
		if err = c.chtimes(s, m); m.Size != nil && hostfs.Errno(err) == wire.EPERM {
			return nil
		}
	}
	return err
}

func (c *call) resize(f *fid, s subject, size uint64) (err error) {
	if f.access.Has(hostfs.Write) {
		return f.handle.truncate(size)
	}
	var h *handle
	if s.handle == nil {
		h, err = c.openFile(s.at, hostfs.Write, func() (hostfs.File, error) { return c.fs.Open(s.at.path, hostfs.Write) })
	} else if h = c.names.findFile(f.node, hostfs.Write); h == nil {
		err = wire.EBADF
	}
	if err != nil {
		return err
	}
	defer c.names.releaseHandle(h)
	return h.truncate(size)
}

func (c *call) chmod(s subject, perm wire.Mode) error {
	if s.handle == nil {
		return c.fs.Chmod(s.at.path, perm)
	}
	return s.handle.use(func(f hostfs.File) error { return f.Chmod(perm) })
}

func (c *call) chtimes(s subject, m wire.Setattr) error {
	if s.handle == nil {
		return c.fs.Chtimes(s.at.path, m.Atime, m.Mtime)
	}
	return s.handle.use(func(f hostfs.File) error { return f.Chtimes(m.Atime, m.Mtime) })
}

func (c *call) statfs(m wire.Statfs) error {
	if _, err := c.fid(m.Fid); err != nil {
		return err
	}
	space, err := c.fs.Space()
	c.reply.Space(space, maxName)
	return err
}
