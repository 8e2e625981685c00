//go:build linux && amd64

package fakeroot

import "golang.org/x/sys/unix"

// These methods let the supervising process see and change files as its
// programs do. None follows a symbolic link at the end of its path.

// Lstat returns the status and the extended attributes of a file.
func (s *Supervisor) Lstat(path string) (st unix.Stat_t, xattrs map[string][]byte, err error) {
	if err = unix.Lstat(path, &st); err != nil {
		return st, nil, err
	}
	s.overlay(&st)
	return st, s.xattrs(&st), nil
}

// Chown sets the owner of a file. It may clear its set-id bits.
func (s *Supervisor) Chown(path string, uid, gid uint32) error {
	return s.change(path, func(f *file) error { return f.setOwner(uid, gid) })
}

// Mknod creates a device, a FIFO or a socket.
func (s *Supervisor) Mknod(path string, mode uint32, device uint64) error {
	if isDevice(mode) {
		return s.makeDevice(path, mode, device)
	}
	return unix.Mknod(path, mode, 0)
}

// SetXattr sets an extended attribute.
func (s *Supervisor) SetXattr(path, name string, value []byte) error {
	return s.change(path, func(f *file) error { return f.setXattr(name, value) })
}
