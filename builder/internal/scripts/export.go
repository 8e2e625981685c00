//go:build linux && amd64

package scripts

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/builder/tree"
)

func (h *helper) export() error {
	out := os.NewFile(exportFD, "export")
	defer out.Close()
	w := bufio.NewWriterSize(out, streamBuffer/4)
	var walkErr error
	err := writeNodes(w, func(yield func(string, *tree.Node) bool) {
		linked := map[uint64]*tree.Node{}
		walkErr = filepath.WalkDir("/", func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			n, err := h.node(path, linked)
			switch {
			case err != nil:
				return fmt.Errorf("cannot read %q: %w", path, err)
			case n != nil && !yield("."+path, n):
				return fs.SkipAll
			case isMountPoint(path):
				return fs.SkipDir
			}
			return nil
		})
	})
	return errors.Join(walkErr, err, w.Flush())
}

// node describes a file, or returns nil for a socket. linked has the nodes
// with several names, by their inode's number.
func (h *helper) node(path string, linked map[uint64]*tree.Node) (*tree.Node, error) {
	if isMountPoint(path) {
		return &tree.Node{Mode: fs.ModeDir | 0o755, ModTime: h.epoch}, nil
	}
	st, xattrs, err := h.files.Lstat(path)
	if err != nil || st.Mode&unix.S_IFMT == unix.S_IFSOCK {
		return nil, err
	}
	n := &tree.Node{
		Mode: fileMode(st.Mode), UID: st.Uid, GID: st.Gid, Xattrs: xattrs,
		Major: unix.Major(st.Rdev), Minor: unix.Minor(st.Rdev), ModTime: time.Unix(st.Mtim.Sec, 0),
	}
	// The second test matters when the epoch is yet to come.
	if n.ModTime.After(h.epoch) || st.Mtim.Sec >= h.began.Unix() {
		n.ModTime = h.epoch
	}
	for _, kind := range fileKinds {
		if kind.unix == st.Mode&unix.S_IFMT {
			n.Mode |= kind.node
		}
	}
	if st.Nlink > 1 && !n.Mode.IsDir() {
		if first := linked[st.Ino]; first != nil {
			return first, nil
		}
		linked[st.Ino] = n
	}
	if n.Mode.IsRegular() {
		n.Content = tree.HostFile(path, st.Size)
	} else if n.Mode&fs.ModeSymlink != 0 {
		n.Target, err = os.Readlink(path)
	}
	return n, err
}
