//go:build linux && amd64

package scripts

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/builder/tree"
)

// xattrRecord begins the PAX record of an extended attribute.
const xattrRecord = "SCHILY.xattr."

// fileKinds relates the three ways to state a file's type. Sockets have no
// place in an image.
var fileKinds = []struct {
	node fs.FileMode
	tar  byte
	unix uint32
}{
	{0, tar.TypeReg, unix.S_IFREG},
	{fs.ModeDir, tar.TypeDir, unix.S_IFDIR},
	{fs.ModeSymlink, tar.TypeSymlink, unix.S_IFLNK},
	{fs.ModeDevice | fs.ModeCharDevice, tar.TypeChar, unix.S_IFCHR},
	{fs.ModeDevice, tar.TypeBlock, unix.S_IFBLK},
	{fs.ModeNamedPipe, tar.TypeFifo, unix.S_IFIFO},
}

// specialBits are the bits of chmod(2) that [fs.FileMode] keeps elsewhere.
var specialBits = map[fs.FileMode]int64{fs.ModeSetuid: unix.S_ISUID, fs.ModeSetgid: unix.S_ISGID, fs.ModeSticky: unix.S_ISVTX}

// writeNodes writes files as a tar archive.
func writeNodes(w io.Writer, files iter.Seq2[string, *tree.Node]) error {
	archive, names, buffer := tar.NewWriter(w), map[*tree.Node]string{}, make([]byte, streamBuffer/4)
	for path, n := range files {
		var err error
		if first, seen := names[n]; seen {
			err = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: path, Linkname: first})
		} else if names[n], err = path, archive.WriteHeader(header(path, n)); err == nil && n.Content.Size() > 0 {
			err = copyContent(archive, n.Content, buffer)
		}
		if err != nil {
			return fmt.Errorf("cannot copy %q: %w", path, err)
		}
	}
	return archive.Close()
}

func header(path string, n *tree.Node) *tar.Header {
	h := &tar.Header{
		Name: path, Linkname: n.Target, Size: n.Content.Size(), ModTime: n.ModTime.Truncate(time.Second),
		Mode: int64(n.Mode.Perm()), Uid: int(n.UID), Gid: int(n.GID), Devmajor: int64(n.Major), Devminor: int64(n.Minor),
	}
	for _, kind := range fileKinds {
		if kind.node == n.Mode.Type() {
			h.Typeflag = kind.tar
		}
	}
	for flag, bit := range specialBits {
		if n.Mode&flag != 0 {
			h.Mode |= bit
		}
	}
	if len(n.Xattrs) > 0 {
		h.PAXRecords = map[string]string{}
	}
	for name, value := range n.Xattrs {
		h.PAXRecords[xattrRecord+name] = string(value)
	}
	return h
}

func copyContent(w io.Writer, content tree.Content, buffer []byte) error {
	r, err := content.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.CopyBuffer(w, r, buffer)
	return err
}

// fileMode returns the bits of chmod(2) in the form that a [tree.Node] has them.
func fileMode(bits uint32) fs.FileMode {
	return (&tar.Header{Mode: int64(bits & 0o7777)}).FileInfo().Mode()
}
