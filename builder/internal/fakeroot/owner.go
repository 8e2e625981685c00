//go:build linux && amd64

package fakeroot

import (
	"slices"

	"golang.org/x/sys/unix"
)

// faked returns the status of the caller's file if any of it is faked, and
// else errPass: the kernel is then right, in its errors too.
func (c *call) faked(o operand) (st unix.Stat_t, path string, flags int, err error) {
	if len(c.inodes) == 0 {
		return st, "", 0, errPass
	}
	path, follow, err := c.locate(o)
	if err != nil {
		return st, "", 0, err
	}
	if !follow {
		flags = unix.AT_SYMLINK_NOFOLLOW
	}
	if unix.Fstatat(unix.AT_FDCWD, path, &st, flags) != nil || !c.overlay(&st) {
		return st, "", 0, errPass
	}
	return st, path, flags, nil
}

func (c *call) stat(o operand, result uint64) (int64, error) {
	st, _, _, err := c.faked(o)
	if err != nil {
		return 0, err
	}
	return 0, c.write(result, bytesOf(st))
}

func (c *call) statx(o operand, mask, result uint64) (int64, error) {
	st, path, flags, err := c.faked(o)
	if err != nil {
		return 0, err
	}
	var stx unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, path, flags, int(uint32(mask)), &stx); err != nil {
		return 0, err
	}
	stx.Uid, stx.Gid, stx.Mode = st.Uid, st.Gid, uint16(st.Mode)
	stx.Rdev_major, stx.Rdev_minor = unix.Major(st.Rdev), unix.Minor(st.Rdev)
	return 0, c.write(result, bytesOf(stx))
}

func (c *call) chown(o operand, uid, gid uint64) (int64, error) {
	return c.with(o, func(f *file) (int64, error) {
		who, err := c.identity()
		if err != nil {
			return 0, err
		}
		uid, gid := orElse(uid, f.Uid), orElse(gid, f.Gid)
		mayJoin := gid == f.Gid || gid == who.gid.fs || slices.Contains(who.groups, gid)
		if c.fakeIDs && !who.privileged() && (f.Uid != who.uid.fs || uid != f.Uid || !mayJoin) {
			return 0, unix.EPERM
		}
		if !f.is(unix.S_IFDIR) {
			if err := f.edit(func(n *inode) { delete(n.xattrs, capability) }); err != nil {
				return 0, err
			}
		}
		if !c.fakeIDs {
			return 0, errPass
		}
		// Changing nothing still has the kernel clear the set-id bits.
		if err := unix.Fchownat(f.fd, "", -1, -1, unix.AT_EMPTY_PATH); err != nil {
			return 0, err
		}
		return 0, f.setOwner(uid, gid)
	})
}

// orElse returns the id in an argument, or current if that is to stay.
func orElse(argument uint64, current uint32) uint32 {
	if id := uint32(argument); id != unchanged {
		return id
	}
	return current
}
