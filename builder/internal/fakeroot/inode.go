//go:build linux && amd64

package fakeroot

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

// unchanged is the id by which chown(2) and its like leave an id as it is.
const unchanged = 1<<32 - 1

type inodeKey struct{ device, number uint64 }

func keyOf(st *unix.Stat_t) inodeKey { return inodeKey{st.Dev, st.Ino} }

// An inode is what is faked of one file. Most files have none: they are root's.
type inode struct {
	// pin keeps the file open, so that even after it is deleted no other file
	// can get its number, and with the number its attributes.
	pin        int
	uid, gid   uint32
	deviceType uint32 // S_IFCHR, S_IFBLK, or 0 for no device
	device     uint64
	xattrs     map[string][]byte
}

// overlay puts what is faked in place of what the kernel said, and reports
// whether there was anything.
func (s *Supervisor) overlay(st *unix.Stat_t) bool {
	n := s.inodes[keyOf(st)]
	if n == nil {
		return false
	}
	if s.fakeIDs {
		st.Uid, st.Gid = n.uid, n.gid
	}
	if n.deviceType != 0 {
		st.Mode, st.Rdev = st.Mode&^unix.S_IFMT|n.deviceType, n.device
	}
	return true
}

// A file is an open inode, with its status as programs see it.
type file struct {
	*Supervisor
	fd int
	unix.Stat_t
}

func (s *Supervisor) open(path string, follow bool) (*file, error) {
	flags := unix.O_PATH | unix.O_CLOEXEC
	if !follow {
		flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Open(path, flags, 0)
	if err != nil {
		return nil, s.explain(err)
	}
	f := &file{Supervisor: s, fd: fd}
	if err := unix.Fstat(fd, &f.Stat_t); err != nil {
		f.close()
		return nil, err
	}
	s.overlay(&f.Stat_t)
	return f, nil
}

// explain turns the lack of descriptors, which is not the caller's, into a
// failure of the listener.
func (s *Supervisor) explain(err error) error {
	if errors.Is(err, unix.EMFILE) {
		return fmt.Errorf("%d files have owners or attributes, and each needs a descriptor (see ulimit -Hn): %w", len(s.inodes), err)
	}
	return err
}

func (f *file) close() { _ = unix.Close(f.fd) }

func (f *file) is(kind uint32) bool { return f.Mode&unix.S_IFMT == kind }

func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// edit changes what is faked of the file, and keeps it only if it is anything.
func (f *file) edit(change func(*inode)) (err error) {
	key := keyOf(&f.Stat_t)
	n, known := f.inodes[key]
	if !known {
		n = &inode{}
	}
	change(n)
	switch plain := n.uid == 0 && n.gid == 0 && n.deviceType == 0 && len(n.xattrs) == 0; {
	case plain && known:
		delete(f.inodes, key)
		return unix.Close(n.pin)
	case !plain && !known:
		if n.pin, err = unix.FcntlInt(uintptr(f.fd), unix.F_DUPFD_CLOEXEC, 0); err != nil {
			return f.explain(err)
		}
		f.inodes[key] = n
	}
	return nil
}

func (f *file) setOwner(uid, gid uint32) error {
	if !f.fakeIDs {
		return unix.Fchownat(f.fd, "", int(uid), int(gid), unix.AT_EMPTY_PATH)
	}
	return f.edit(func(n *inode) { n.uid, n.gid = uid, gid })
}

// makeDevice creates a socket's inode to stand in for a device. Anyone may
// make one, and nobody can open it.
func (s *Supervisor) makeDevice(path string, mode uint32, device uint64) error {
	if err := unix.Mknod(path, mode&^unix.S_IFMT|unix.S_IFSOCK, 0); err != nil {
		return err
	}
	return s.change(path, func(f *file) error {
		return f.edit(func(n *inode) { n.deviceType, n.device = mode&unix.S_IFMT, device })
	})
}

func (s *Supervisor) change(path string, do func(*file) error) error {
	f, err := s.open(path, false)
	if err != nil {
		return err
	}
	defer f.close()
	return do(f)
}

func isDevice(mode uint32) bool {
	return mode&unix.S_IFMT == unix.S_IFCHR || mode&unix.S_IFMT == unix.S_IFBLK
}
