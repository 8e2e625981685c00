//go:build linux && amd64

package fakeroot

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// maxGroups is NGROUPS_MAX.
const maxGroups = 65536

// An idKind picks the user ids or the group ids, whose calls are alike. The
// rules are those of kernel/sys.c: programs check that they cannot regain root.
type idKind func(*identity) *ids

func userIDs(who *identity) *ids  { return &who.uid }
func groupIDs(who *identity) *ids { return &who.gid }

func (i ids) holds(id uint32) bool { return id == i.real || id == i.effective || id == i.saved }

// update applies a transition, which returns the new ids, and whether an
// ordinary user may have them.
func (kind idKind) update(c *call, transition func(old ids, privileged bool) (ids, bool)) (int64, error) {
	return 0, c.become(func(who *identity) error {
		next, allowed := transition(*kind(who), who.privileged())
		if !allowed && !who.privileged() {
			return unix.EPERM
		}
		*kind(who) = next
		return nil
	})
}

func (kind idKind) set(c *call) (int64, error) {
	id := uint32(c.Args[0])
	if id == unchanged {
		return 0, unix.EINVAL
	}
	return kind.update(c, func(old ids, privileged bool) (ids, bool) {
		if privileged {
			return ids{id, id, id, id}, true
		}
		return ids{old.real, id, old.saved, id}, id == old.real || id == old.saved
	})
}

func (kind idKind) setRE(c *call) (int64, error) {
	return kind.update(c, func(old ids, _ bool) (ids, bool) {
		r, e, s := orElse(c.Args[0], old.real), orElse(c.Args[1], old.effective), old.saved
		if uint32(c.Args[0]) != unchanged || uint32(c.Args[1]) != unchanged && e != old.real {
			s = e
		}
		return ids{r, e, s, e}, (r == old.real || r == old.effective) && old.holds(e)
	})
}

func (kind idKind) setRES(c *call) (int64, error) {
	return kind.update(c, func(old ids, _ bool) (ids, bool) {
		r, e, s := orElse(c.Args[0], old.real), orElse(c.Args[1], old.effective), orElse(c.Args[2], old.saved)
		return ids{r, e, s, e}, old.holds(r) && old.holds(e) && old.holds(s)
	})
}

// setFS returns the previous id, and never fails.
func (kind idKind) setFS(c *call) (previous int64, err error) {
	_, err = kind.update(c, func(i ids, privileged bool) (ids, bool) {
		previous = int64(i.fs)
		if id := orElse(c.Args[0], i.fs); privileged || i.holds(id) {
			i.fs = id
		}
		return i, true
	})
	return previous, err
}

func (kind idKind) getReal(c *call) (int64, error) {
	who, err := c.identity()
	return int64(kind(&who).real), err
}

func (kind idKind) getEffective(c *call) (int64, error) {
	who, err := c.identity()
	return int64(kind(&who).effective), err
}

func (kind idKind) getRES(c *call) (int64, error) {
	who, err := c.identity()
	for i, id := range []uint32{kind(&who).real, kind(&who).effective, kind(&who).saved} {
		if err == nil {
			err = c.write(c.Args[i], bytesOf(id))
		}
	}
	return 0, err
}

func (c *call) setGroups() (int64, error) {
	return 0, c.become(func(who *identity) error {
		count := uint32(c.Args[0])
		if !who.privileged() {
			return unix.EPERM
		} else if count > maxGroups {
			return unix.EINVAL
		}
		who.groups = make([]uint32, count)
		defer slices.Sort(who.groups)
		return c.read(c.Args[1], bytesOf(who.groups...))
	})
}

func (c *call) getGroups() (int64, error) {
	who, err := c.identity()
	switch room := int(int32(c.Args[0])); {
	case err != nil || room == 0:
	case room < len(who.groups):
		err = unix.EINVAL
	default:
		err = c.write(c.Args[1], bytesOf(who.groups...))
	}
	return int64(len(who.groups)), err
}

func (c *call) keepCaps() (int64, error) {
	return pass(c.become(func(who *identity) error {
		who.keepsCaps = c.Args[1] == 1 && who.privileged()
		return nil
	}))
}

func (c *call) exec() (int64, error) {
	who, err := c.identity()
	if err != nil || !who.keepsCaps && who.uid.saved == who.uid.effective && who.gid.saved == who.gid.effective {
		return pass(err)
	}
	return pass(c.become(func(who *identity) error {
		who.uid.saved, who.gid.saved, who.keepsCaps = who.uid.effective, who.gid.effective, false
		return nil
	}))
}

// lockLimit keeps programs, pam_limits above all, from changing their [tag].
func (c *call) lockLimit() (int64, error) {
	if old := c.Args[3]; old != 0 {
		return 0, c.write(old, bytesOf(unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}))
	}
	return 0, nil
}

// restartAfterSIGCHLD adds SA_RESTART to a handler of that signal. A call that
// waits for the listener can be interrupted, and a shell that takes EINTR from
// stat(2) for an answer would find that its file does not exist.
func (c *call) restartAfterSIGCHLD() (int64, error) {
	const flagsOffset, saRestart = 8, 0x10000000
	flags := make([]byte, 8)
	if action := c.Args[1]; action != 0 && c.read(action+flagsOffset, flags) == nil {
		_ = c.write(action+flagsOffset, bytesOf(binary.LittleEndian.Uint64(flags)|saRestart))
	}
	return 0, errPass
}
