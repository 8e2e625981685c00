package tree

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// openFlags keep a file that has turned into a FIFO from blocking its reader.
const openFlags = os.O_RDONLY | unix.O_NONBLOCK

// describe adds to n what only this operating system knows of a file.
func describe(n *Node, path string, info fs.FileInfo) (id fileID, err error) {
	st := info.Sys().(*syscall.Stat_t)
	n.UID, n.GID = st.Uid, st.Gid
	if n.Mode&fs.ModeDevice != 0 {
		n.Major, n.Minor = unix.Major(st.Rdev), unix.Minor(st.Rdev)
	}
	if st.Nlink > 1 && !n.Mode.IsDir() {
		id = fileID{st.Dev, st.Ino}
	}
	if n.Xattrs, err = readXattrs(path); err != nil {
		return id, &fs.PathError{Op: "read the attributes of", Path: path, Err: err}
	}
	return id, nil
}

func readXattrs(path string) (map[string][]byte, error) {
	list, err := sized(func(buf []byte) (int, error) { return unix.Llistxattr(path, buf) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	if len(list) == 0 {
		return nil, err
	}
	xattrs := map[string][]byte{}
	for name := range strings.SplitSeq(string(list[:len(list)-1]), "\x00") {
		if !isPortableXattr(name) {
			continue
		}
		if xattrs[name], err = sized(func(buf []byte) (int, error) { return unix.Lgetxattr(path, name, buf) }); err != nil {
			return nil, err
		}
	}
	return xattrs, nil
}

// sized asks call for the length of its result, and then for the result.
func sized(call func([]byte) (int, error)) ([]byte, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buf := make([]byte, n)
	if n, err = call(buf); err != nil {
		return nil, err
	}
	return buf[:n], nil
}

// nextData returns the first offset of f, from offset on, that is not in a hole.
func nextData(f *os.File, offset int64) int64 {
	next, err := f.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		// Only a hole follows. A reader that wants more than there is must still
		// find the file too short.
		next, err = f.Seek(0, unix.SEEK_END)
	}
	if err != nil {
		return offset
	}
	return max(next, offset)
}
