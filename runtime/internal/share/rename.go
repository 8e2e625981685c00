package share

import (
	"errors"
	"strings"
	"time"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func (c *call) rename(m wire.Rename) error {
	from, err := c.fidSpot(m.Fid)
	if err != nil {
		return err
	}
	return c.move(from, m.To)
}

func (c *call) renameAt(m wire.RenameAt) error {
	from, err := c.place(m.From)
	if err != nil {
		return err
	}
	return c.move(from, m.To)
}

func (c *call) move(from spot, target wire.Place) error {
	to, err := c.place(target)
	// The host would refuse the last two as well, unless a link has made its
	// tree differ from the nodes, which must never form a cycle.
	switch {
	case err != nil:
		return err
	case from.node == c.names.top:
		return wire.EBUSY
	case from.node == to.node:
		_, err := c.fs.Stat(from.path)
		return err
	case strings.HasPrefix(to.path, from.path+"/"):
		return wire.EINVAL
	case strings.HasPrefix(from.path, to.path+"/"):
		return wire.ENOTEMPTY
	}
	rename := func() error { return c.fs.Rename(from.path, to.path) }
	if err = rename(); errors.Is(err, hostfs.ErrInUse) {
		// Windows will not move a directory in which anything is open.
		for _, h := range c.names.handlesBelow(from.node) {
			c.heldHandles = append(c.heldHandles, h)
			defer c.suspend(h)()
		}
		err = patiently(rename)
	}
	if err == nil {
		c.names.move(from.node, to.node)
	}
	return err
}

// suspend closes h on the host, and keeps its users waiting until resume has
// opened it again, wherever its node is by then.
func (c *call) suspend(h *handle) (resume func()) {
	h.mu.Lock()
	if h.listing != nil {
		h.closeOnHost() // it reopens itself
	}
	if h.file == nil {
		return h.mu.Unlock
	}
	// Make sure of the way back before giving the file up.
	was, err := h.file.Stat()
	if err != nil {
		return h.mu.Unlock
	}
	trial := c.reopen(h, was.ID)
	if trial == nil {
		return h.mu.Unlock
	}
	trial.Close()
	h.closeOnHost()
	return func() {
		defer h.mu.Unlock()
		h.file = c.reopen(h, was.ID)
	}
}

// reopen opens the file at h's node, or returns nil if that is not the file id.
func (c *call) reopen(h *handle, id uint64) (file hostfs.File) {
	at, err := c.spot(h.node)
	if err == nil {
		err = patiently(func() (err error) {
			file, err = c.fs.Open(at.path, h.access)
			return err
		})
	}
	if err != nil {
		return nil
	}
	if a, err := file.Stat(); err != nil || a.ID != id {
		file.Close()
		return nil
	}
	return file
}

// patiently retries for a second while a file is in use: on Windows, virus
// scanners and indexers briefly hold whatever has just been written.
func patiently(do func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		if err := do(); !errors.Is(err, hostfs.ErrInUse) || pause > 512*time.Millisecond {
			return err
		}
		time.Sleep(pause)
	}
}
