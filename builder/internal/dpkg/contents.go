package dpkg

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/builder/tree"
)

// contents is the data archive of a package, whose file stays open.
type contents struct {
	file    *os.File
	archive *io.SectionReader
	entries []entry
	// unusual says that an entry has an owner, a type or a form whose meaning
	// is for dpkg to decide.
	unusual bool
}

// An entry is a name in a package. Hard links share a node.
type entry struct {
	path string // absolute and clean
	node *tree.Node
}

func (c *contents) close() { _ = c.file.Close() }

// open lists the data archive. Whatever the result, the caller must call close.
func (c *contents) open(data func() (string, error)) error {
	name, err := data()
	if err != nil {
		return err
	}
	if c.file, err = os.Open(name); err != nil {
		return err
	}
	info, err := c.file.Stat()
	if err != nil {
		return err
	}
	c.archive = io.NewSectionReader(c.file, 0, info.Size())
	return c.list()
}

func (c *contents) list() error {
	// A tree of this package alone shows if one of its links leads a later
	// entry out of the root.
	alone := tree.New()
	for archive := tar.NewReader(c.archive); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if slices.Contains(strings.Split(h.Name, "/"), "..") {
			return fmt.Errorf("cannot add %q: %w", h.Name, tree.ErrEscapes)
		} else if strings.Contains(h.Name, "\n") {
			return fmt.Errorf("cannot add %q: dpkg cannot list a name with a newline", h.Name)
		}
		e := entry{path: path.Join("/", h.Name)}
		if e.node, err = c.node(h, alone); err != nil {
			return err
		}
		c.entries = append(c.entries, e)
	}
}

// node adds an entry to alone, and returns a node for it that alone does not
// change: that of a directory is a copy.
func (c *contents) node(h *tar.Header, alone *tree.Tree) (*tree.Node, error) {
	if h.Typeflag == tar.TypeLink {
		if err := alone.Link(h.Linkname, h.Name); err != nil {
			return nil, err
		}
		return alone.Lstat(h.Name)
	}
	n, err := tree.FromTarHeader(h)
	if err != nil {
		return nil, err
	}
	if h.Uid != 0 || h.Gid != 0 || cmp.Or(h.Uname, "root") != "root" || cmp.Or(h.Gname, "root") != "root" ||
		h.Format == tar.FormatPAX || !slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}, h.Typeflag) {
		c.unusual = true
	}
	switch h.Typeflag {
	case tar.TypeReg:
		offset, _ := c.archive.Seek(0, io.SeekCurrent) // A section can always tell its position.
		n.Content = tree.Section(c.archive, offset, h.Size)
	case tar.TypeSymlink:
		n.Mode |= 0o777
	case tar.TypeDir:
		copied := *n
		return n, alone.Put(h.Name, &copied)
	}
	return n, alone.Put(h.Name, n)
}
