//go:build linux && amd64

package fakeroot

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// An operand is a file as a system call names it, in the most general way:
// that of fstatat(2).
type operand struct {
	dir   int32
	name  uint64 // the address of a string
	flags uint64
}

func named(name uint64) operand      { return operand{unix.AT_FDCWD, name, 0} }
func unfollowed(name uint64) operand { return operand{unix.AT_FDCWD, name, unix.AT_SYMLINK_NOFOLLOW} }
func opened(fd uint64) operand       { return operand{int32(fd), 0, unix.AT_EMPTY_PATH} }

// at is the operand of a call that begins with a directory and a name.
func (c *call) at(flags uint64) operand { return operand{int32(c.Args[0]), c.Args[1], flags} }

// ownPaths lead to another place for each process. The values are below its
// directory in /proc.
var ownPaths = map[string]string{
	"/proc/self/": "/", "/proc/thread-self/": "/",
	"/dev/fd/": "/fd/", "/dev/stdin": "/fd/0", "/dev/stdout": "/fd/1", "/dev/stderr": "/fd/2",
}

func (c *call) procDir() string { return "/proc/" + strconv.Itoa(int(c.PID)) }

// locate returns the path by which the listener reaches the caller's file,
// and whether a symbolic link at its end is to be followed.
func (c *call) locate(o operand) (path string, follow bool, err error) {
	var name string
	if o.name != 0 || o.flags&unix.AT_EMPTY_PATH == 0 {
		if name, err = c.text(o.name); err != nil {
			return "", false, err
		}
	}
	follow = o.flags&unix.AT_SYMLINK_NOFOLLOW == 0
	if strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/dev/") {
		for prefix, own := range ownPaths {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				return c.procDir() + own + rest, follow, nil
			}
		}
	}
	dir := "/fd/" + strconv.Itoa(int(o.dir))
	if o.dir == unix.AT_FDCWD {
		dir = "/cwd"
	}
	switch {
	case strings.HasPrefix(name, "/"):
		return c.procDir() + "/root" + name, follow, nil
	case name != "":
		return c.procDir() + dir + "/" + name, follow, nil
	case o.flags&unix.AT_EMPTY_PATH != 0:
		return c.procDir() + dir, true, nil
	}
	return "", false, unix.ENOENT
}

// with calls use on the caller's file.
func (c *call) with(o operand, use func(*file) (int64, error)) (int64, error) {
	path, follow, err := c.locate(o)
	if err != nil {
		return 0, err
	}
	f, err := c.open(path, follow)
	if err != nil {
		return 0, err
	}
	defer f.close()
	return use(f)
}
