package share

import "github.com/hatchery/hatchery/runtime/internal/share/internal/wire"

func (c *call) attach(m wire.Attach) error {
	if err := c.replyQid("."); err != nil {
		return err
	}
	return c.session.fids.put(m.Fid, nil, &fid{node: c.names.top, isDir: true})
}

func (c *call) replyQid(path string) error {
	a, err := c.fs.Stat(path)
	c.reply.Qid(a.Qid())
	return err
}

// walk never passes through a symbolic link: following one is the guest's
// business, in its own tree. Unlike walk(5) it takes an open fid, which is all
// that Linux has of a deleted file.
func (c *call) walk(m wire.Walk) error {
	from, err := c.fid(m.Fid)
	if err != nil {
		return err
	}
	to := &fid{node: from.node, isDir: from.isDir}
	qids := make([]wire.Qid, 0, len(m.Names))
	for _, name := range m.Names {
		qid, err := c.step(to, name)
		if err != nil && len(qids) == 0 {
			return err
		}
		if err != nil {
			c.reply.Walked(qids)
			return nil
		}
		qids = append(qids, qid)
	}
	c.reply.Walked(qids)
	if m.New != m.Fid {
		from = nil
	}
	return c.session.fids.put(m.New, from, to)
}

// step moves f, which is not in the table yet, by one name.
func (c *call) step(f *fid, name string) (_ wire.Qid, err error) {
	var next spot
	switch {
	case !f.isDir:
		err = wire.ENOTDIR
	case name == "..":
		next, err = c.parent(f.node)
	default:
		next, err = c.child(f.node, name)
	}
	if err != nil {
		return wire.Qid{}, err
	}
	a, err := c.fs.Stat(next.path)
	f.node, f.isDir = next.node, a.Mode.Type() == wire.Directory
	return a.Qid(), err
}

func (c *call) readlink(m wire.Readlink) error {
	link, err := c.fidSpot(m.Fid)
	if err != nil {
		return err
	}
	target, err := c.fs.Readlink(link.path)
	if len(target) > maxTarget {
		return wire.ENAMETOOLONG
	}
	c.reply.Text(target)
	return err
}
