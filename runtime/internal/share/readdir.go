package share

import (
	"errors"
	"io"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A listing streams a directory of any size. Offsets count entries, so going on
// from the last one is free, and unaffected by deletions, while going back
// reads the directory anew.
type listing struct {
	dir    hostfs.Dir   // nil while closed
	ahead  []wire.Entry // read from the host and not yet sent
	offset uint64       // of the next entry
}

func (l *listing) close() {
	if l.dir != nil {
		l.dir.Close()
	}
	*l = listing{}
}

// rewind opens the directory at n from its start.
func (c *call) rewind(l *listing, n *node) error {
	l.close()
	self, err := c.spot(n)
	if err != nil {
		return err
	}
	above, err := c.parent(n)
	if err != nil {
		return err
	}
	var dots []wire.Entry
	for i, path := range []string{self.path, above.path} {
		a, err := c.fs.Stat(path)
		if err != nil {
			return err
		}
		dots = append(dots, wire.Entry{Qid: a.Qid(), Name: ".."[:i+1]})
	}
	if dots[0].Qid.Type != wire.Directory {
		return wire.ENOTDIR
	}
	l.ahead = dots
	l.dir, err = c.fs.OpenDir(self.path)
	return err
}

func (c *call) readdir(m wire.Readdir) error {
	h, err := c.handle(m.Fid, hostfs.Read)
	if err != nil {
		return err
	}
	l := h.listing
	if l == nil {
		return wire.ENOTDIR
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.dir == nil || m.Offset < l.offset {
		if err := c.rewind(l, h.node); err != nil {
			return err
		}
	}
	return c.reply.Data(c.session.clamp(m.Count), func(b []byte) (int, error) { return l.fill(b, m.Offset) })
}

// fill encodes as many entries from offset on as fit in b.
func (l *listing) fill(b []byte, offset uint64) (n int, err error) {
	for {
		for len(l.ahead) == 0 {
			if l.ahead, err = l.dir.Next(); n > 0 && err != nil || errors.Is(err, io.EOF) {
				return n, nil
			} else if err != nil {
				return 0, err
			}
		}
		// NTFS allows longer names, of which one would fail Linux's whole listing.
		if entry := l.ahead[0]; l.offset >= offset && len(entry.Name) <= maxName {
			size := wire.PutEntry(b[n:], entry, l.offset+1)
			if size == 0 && n == 0 {
				return 0, wire.EINVAL // an empty reply would mean the end
			}
			if size == 0 {
				return n, nil
			}
			n += size
		}
		l.ahead = l.ahead[1:]
		l.offset++
	}
}

func (c *call) syncDir(h *handle) error {
	c.names.moving.RLock()
	defer c.names.moving.RUnlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listing.dir == nil {
		if err := c.rewind(h.listing, h.node); err != nil {
			return err
		}
	}
	return h.listing.dir.Sync()
}
