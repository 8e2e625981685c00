//go:build linux && amd64

package fakeroot

import (
	"strings"

	"golang.org/x/sys/unix"
)

// A creation is a file that the caller is about to make. If the kernel would
// give it the wrong owner, the listener makes it instead.
type creation struct {
	path     string
	uid, gid uint32
}

func (n creation) isRoots() bool { return n.uid == 0 && n.gid == 0 }

// newFile works out who will own the file at o, or if it has no name, a file
// in the directory at o.
func (c *call) newFile(o operand, nameless bool) (creation, error) {
	path, _, err := c.locate(o)
	if err != nil {
		return creation{}, err
	}
	who, err := c.identity()
	if err != nil {
		return creation{}, err
	}
	dir := path
	if !nameless { // not path.Dir, which would take ".." across a symbolic link
		dir = path[:strings.LastIndexByte(strings.TrimRight(path, "/"), '/')+1]
	}
	var st unix.Stat_t
	if unix.Stat(dir, &st) != nil {
		return creation{}, errPass
	}
	if c.overlay(&st); st.Mode&unix.S_ISGID != 0 {
		return creation{path, who.uid.fs, st.Gid}, nil
	}
	return creation{path, who.uid.fs, who.gid.fs}, nil
}

// create has build make the file, with the caller's umask applied to mode, and
// gives it its owner.
func (c *call) create(n creation, mode uint64, build func(mode uint32) error) error {
	status, err := c.status()
	if err == nil {
		err = build(uint32(uint16(mode)) &^ status.umask)
	}
	if err != nil {
		return err
	}
	return c.Chown(n.path, n.uid, n.gid)
}

func (c *call) mkdir(o operand, mode uint64) (int64, error) {
	n, err := c.newFile(o, false)
	if err != nil || n.isRoots() {
		return pass(err)
	}
	return 0, c.create(n, mode, func(mode uint32) error { return unix.Mkdir(n.path, mode) })
}

func (c *call) symlink(targetAddress uint64, o operand) (int64, error) {
	n, err := c.newFile(o, false)
	if err != nil || n.isRoots() {
		return pass(err)
	}
	target, err := c.text(targetAddress)
	if err != nil {
		return 0, err
	}
	return 0, c.create(n, 0, func(uint32) error { return unix.Symlink(target, n.path) })
}

func (c *call) mknod(o operand, mode, device uint64) (int64, error) {
	n, err := c.newFile(o, false)
	switch wanted := isDevice(uint32(mode)); {
	case err != nil || !wanted && (n.isRoots() || !c.fakeIDs):
		return pass(err)
	case wanted && n.uid != 0:
		return 0, unix.EPERM
	}
	return 0, c.create(n, mode, func(mode uint32) error { return c.Mknod(n.path, mode, uint64(uint32(device))) })
}

// anonymous is the bit that O_TMPFILE adds to O_DIRECTORY.
const anonymous = unix.O_TMPFILE &^ unix.O_DIRECTORY

func (c *call) openNew(o operand, flags, mode uint64) (int64, error) {
	n, err := c.newFile(o, flags&anonymous != 0)
	if err != nil || n.isRoots() || flags&unix.O_PATH != 0 || flags&anonymous == 0 && unix.Access(n.path, unix.F_OK) == nil {
		return pass(err)
	}
	status, err := c.status()
	if err != nil {
		return 0, err
	}
	fd, err := unix.Open(n.path, int(uint32(flags))|unix.O_CLOEXEC, uint32(uint16(mode))&^status.umask)
	if err != nil {
		return 0, c.explain(err)
	}
	defer unix.Close(fd)
	// The pin must be another open of the file: this one is for writing, and
	// would keep the file from being executed.
	f, err := c.open(fdPath(fd), true)
	if err != nil {
		return 0, err
	}
	defer f.close()
	if err := f.setOwner(n.uid, n.gid); err != nil {
		return 0, err
	}
	return c.giveFD(fd, flags&unix.O_CLOEXEC != 0)
}

// pass leaves a call to the kernel, unless there is an error.
func pass(err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return 0, errPass
}
