package share

import (
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A call is one request being carried out. What it looks up stays held until it
// ends, which is before its reply goes out.
type call struct {
	*Server
	session *session
	reply   wire.Reply

	heldFids    []*fid
	heldNodes   []*node
	heldHandles []*handle
}

func (c *call) do(request wire.Request) error {
	defer c.releaseAll()

	// These need no path, and so never wait for a rename.
	switch m := request.(type) {
	case wire.Read:
		return c.read(m)
	case wire.Write:
		return c.write(m)
	case wire.Fsync:
		return c.fsync(m)
	case wire.Lock:
		return c.lock(m)
	case wire.Getlock:
		return c.getlock(m)
	case wire.Statfs:
		return c.statfs(m)
	case wire.Clunk:
		return c.session.fids.remove(m.Fid)
	}

	switch request.(type) {
	case wire.Rename, wire.RenameAt:
		c.names.moving.Lock()
		defer c.names.moving.Unlock()
	default:
		c.names.moving.RLock()
		defer c.names.moving.RUnlock()
	}

	switch m := request.(type) {
	case wire.Attach:
		return c.attach(m)
	case wire.Walk:
		return c.walk(m)
	case wire.Getattr:
		return c.getattr(m)
	case wire.Readlink:
		return c.readlink(m)
	case wire.Readdir:
		return c.readdir(m)
	case wire.Open:
		return c.open(m) // which checks readOnly itself
	case wire.Remove:
		defer c.session.fids.remove(m.Fid) //nolint:errcheck // remove reports an unknown fid
	}

	// Whatever is not named above changes the share.
	if c.readOnly {
		return wire.EROFS
	}
	switch m := request.(type) {
	case wire.Create:
		return c.create(m)
	case wire.Make:
		return c.make(m)
	case wire.Symlink:
		return c.symlink(m)
	case wire.Hardlink:
		return c.hardlink(m)
	case wire.Setattr:
		return c.setattr(m)
	case wire.Unlink:
		return c.unlink(m)
	case wire.Remove:
		return c.remove(m)
	case wire.Rename:
		return c.rename(m)
	case wire.RenameAt:
		return c.renameAt(m)
	}
	return wire.EOPNOTSUPP
}

func (c *call) releaseAll() {
	for _, h := range c.heldHandles {
		c.names.releaseHandle(h)
	}
	for _, f := range c.heldFids {
		c.session.fids.release(f)
	}
	for _, n := range c.heldNodes {
		c.names.release(n)
	}
}

func (c *call) fid(id wire.Fid) (*fid, error) {
	f, err := c.session.fids.get(id)
	if err == nil {
		c.heldFids = append(c.heldFids, f)
	}
	return f, err
}

// A spot is a node with its path, good while names.moving is held.
type spot struct {
	node *node
	path string
}

func (c *call) spot(n *node) (spot, error) {
	path, err := c.names.path(n)
	return spot{n, path}, err
}

func (c *call) fidSpot(id wire.Fid) (spot, error) {
	f, err := c.fid(id)
	if err != nil {
		return spot{}, err
	}
	return c.spot(f.node)
}

func (c *call) child(dir *node, name string) (spot, error) {
	n, err := c.names.child(dir, name)
	if err != nil {
		return spot{}, err
	}
	c.heldNodes = append(c.heldNodes, n)
	return c.spot(n)
}

func (c *call) parent(n *node) (spot, error) {
	n = c.names.parent(n)
	c.heldNodes = append(c.heldNodes, n)
	return c.spot(n)
}

// place finds a name, which need not exist, in a directory.
func (c *call) place(at wire.Place) (spot, error) {
	dir, err := c.fid(at.Dir)
	if err != nil {
		return spot{}, err
	}
	if !dir.isDir {
		return spot{}, wire.ENOTDIR
	}
	return c.child(dir.node, at.Name)
}
