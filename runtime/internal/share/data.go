package share

import (
	"errors"
	"io"
	"math"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// handle returns what a fid has open, if it was opened for that access.
func (c *call) handle(id wire.Fid, access hostfs.Access) (*handle, error) {
	f, err := c.fid(id)
	if err != nil {
		return nil, err
	}
	if f.handle == nil || !f.access.Has(access) {
		return nil, wire.EBADF
	}
	return f.handle, nil
}

// read has the host fill the reply itself.
func (c *call) read(m wire.Read) error {
	h, err := c.handle(m.Fid, hostfs.Read)
	if err != nil {
		return err
	}
	if m.Offset > math.MaxInt64 {
		return wire.EINVAL
	}
	return h.use(func(f hostfs.File) error {
		return c.reply.Data(c.session.clamp(m.Count), func(b []byte) (int, error) {
			n, err := f.ReadAt(b, int64(m.Offset))
			if n > 0 || errors.Is(err, io.EOF) {
				err = nil
			}
			return n, err
		})
	})
}

func (c *call) write(m wire.Write) error {
	h, err := c.handle(m.Fid, hostfs.Write)
	if err != nil {
		return err
	}
	if m.Offset > math.MaxInt64-wire.MaxMessage {
		return wire.EFBIG
	}
	return h.use(func(f hostfs.File) error {
		n, err := f.WriteAt(m.Data, int64(m.Offset))
		if c.reply.Written(n); n > 0 {
			return nil // the guest meets the error when it writes the rest
		}
		return err
	})
}

func (h *handle) truncate(size uint64) error {
	if size > math.MaxInt64 {
		return wire.EFBIG
	}
	return h.use(func(f hostfs.File) error { return f.Truncate(int64(size)) })
}

func (c *call) fsync(m wire.Fsync) error {
	h, err := c.handle(m.Fid, 0)
	if err != nil {
		return err
	}
	if h.listing != nil {
		return c.syncDir(h)
	}
	return h.use(hostfs.File.Sync)
}

// lock grants everything. The guest's kernel asks only once it has settled the
// matter among its own processes, and its requests do not say enough to do that
// again: an flock is released in the name of whichever process closes last.
func (c *call) lock(m wire.Lock) error {
	_, err := c.handle(m.Fid, 0)
	c.reply.Granted()
	return err
}

// getlock is likewise asked only when the guest knows of no holder.
func (c *call) getlock(m wire.Getlock) error {
	_, err := c.handle(m.Fid, 0)
	c.reply.Unlocked(m.Range)
	return err
}
