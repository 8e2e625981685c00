//go:build !linux

package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const openFlags = os.O_RDONLY

// describe makes up what this operating system does not know of a file.
// Everything is executable, since nothing says what should be.
func describe(n *Node, path string, info fs.FileInfo) (fileID, error) {
	if n.Mode&fs.ModeIrregular != 0 {
		// A junction has a target. A file that OneDrive manages has none, and reads as any other.
		n.Target, _ = os.Readlink(path)
		if n.Mode &^= fs.ModeIrregular; n.Mode.IsRegular() {
			n.Content = HostFile(path, info.Size())
		}
	}
	if filepath.VolumeName(n.Target) != "" {
		return fileID{}, fmt.Errorf("%q is a junction, or a link to a drive: %w", path, ErrEscapes)
	}
	n.Mode = n.Mode.Type() | 0o755
	n.Target = filepath.ToSlash(n.Target)
	return fileID{}, nil
}

func nextData(_ *os.File, offset int64) int64 { return offset }
