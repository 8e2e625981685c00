package tree

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
)

// ReadTar returns the tree in an uncompressed tar archive. A later entry
// replaces an earlier one, as [Tree.Put] describes. It is an error for an entry
// to leave the root, and for the archive to lack its end marker.
//
// If r is an [*io.SectionReader], the content of files stays in it. Otherwise,
// and for sparse files, it is copied to spool, which must be an empty file.
// Both must stay open for as long as the tree is used.
func ReadTar(ctx context.Context, r io.Reader, spool *os.File) (*Tree, error) {
	in := &tarInput{ctx: ctx, r: r}
	in.section, _ = r.(*io.SectionReader)
	a := &archive{tree: New(), in: in, entries: tar.NewReader(in), spool: newSpooler(spool)}
	if err := a.read(); err != nil {
		return nil, fmt.Errorf("cannot read the tar archive: %w", err)
	}
	return a.tree, nil
}

// An archive is a tar on its way into a tree.
type archive struct {
	tree    *Tree
	in      *tarInput
	entries *tar.Reader
	spool   *spooler
	acls    []textACL
}

func (a *archive) read() error {
	for {
		h, err := a.entries.Next()
		switch {
		case err == io.EOF && a.in.exhausted:
			return io.ErrUnexpectedEOF
		case err == io.EOF:
			return errors.Join(a.spool.finish(), a.applyACLs())
		case err != nil:
			return err
		}
		if err := a.add(h); err != nil {
			return err
		}
	}
}

// typeGNUVolume is the entry that "tar --label" writes.
const typeGNUVolume = 'V'

func (a *archive) add(h *tar.Header) error {
	switch h.Typeflag {
	case tar.TypeXGlobalHeader, typeGNUVolume:
		return nil
	case tar.TypeLink:
		return a.tree.Link(h.Linkname, h.Name)
	}
	n, err := FromTarHeader(h)
	if err != nil {
		return err
	}
	if n.Mode.IsRegular() {
		if n.Content, err = a.content(h); err != nil {
			return fmt.Errorf("cannot read %q: %w", h.Name, err)
		}
	}
	if err := a.tree.Put(h.Name, n); err != nil {
		return err
	}
	return a.noteACLs(h)
}

func (a *archive) content(h *tar.Header) (Content, error) {
	if h.Size > maxFileSize {
		return Content{}, errors.New("it is larger than 16 TiB")
	}
	if a.in.section == nil || isSparse(h) {
		return a.spool.add(a.in.ctx, a.entries, h.Size)
	}
	offset, err := a.in.section.Seek(0, io.SeekCurrent)
	return Section(a.in.section, offset, h.Size), err
}

const maxFileSize = 1 << 44

func isSparse(h *tar.Header) bool {
	for key := range h.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return h.Typeflag == tar.TypeGNUSparse
}

var tarTypes = map[byte]fs.FileMode{
	tar.TypeReg:       0,
	tar.TypeCont:      0,
	tar.TypeGNUSparse: 0,
	tar.TypeDir:       fs.ModeDir,
	tar.TypeSymlink:   fs.ModeSymlink,
	tar.TypeChar:      fs.ModeDevice | fs.ModeCharDevice,
	tar.TypeBlock:     fs.ModeDevice,
	tar.TypeFifo:      fs.ModeNamedPipe,
}

// FromTarHeader returns the node that a tar entry describes, without its
// content. A hard link describes none: see [Tree.Link].
func FromTarHeader(h *tar.Header) (*Node, error) {
	kind, ok := tarTypes[h.Typeflag]
	if !ok {
		return nil, fmt.Errorf("%q is of the unknown type %q", h.Name, h.Typeflag)
	}
	for _, number := range []int64{int64(h.Uid), int64(h.Gid), h.Devmajor, h.Devminor} {
		if number < 0 || number >= math.MaxUint32 {
			return nil, fmt.Errorf("%q has the impossible owner or device number %d", h.Name, number)
		}
	}
	n := &Node{Mode: kind | h.FileInfo().Mode()&^fs.ModeType, UID: uint32(h.Uid), GID: uint32(h.Gid), ModTime: h.ModTime}
	if n.isSymlink() {
		n.Target = h.Linkname
	} else if kind&fs.ModeDevice != 0 {
		n.Major, n.Minor = uint32(h.Devmajor), uint32(h.Devminor)
	}
	for key, value := range h.PAXRecords {
		if name, ok := strings.CutPrefix(key, "SCHILY.xattr."); ok && isPortableXattr(name) {
			n.setXattr(name, []byte(value))
		}
	}
	return n, nil
}

// tarInput is what a [tar.Reader] reads from. It tells an archive that ends
// with its marker from one that merely stops, which that reader does not.
type tarInput struct {
	ctx       context.Context
	r         io.Reader
	section   *io.SectionReader // r, if it is one
	exhausted bool
}

func (in *tarInput) Read(p []byte) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := in.r.Read(p)
	in.exhausted = n < len(p) && errors.Is(err, io.EOF)
	return n, err
}

// Seek lets the reader skip content that stays where it is.
func (in *tarInput) Seek(offset int64, whence int) (int64, error) {
	if in.section == nil {
		return 0, errors.ErrUnsupported
	}
	return in.section.Seek(offset, whence)
}
