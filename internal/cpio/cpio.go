// Package cpio writes the "newc" archives that Linux unpacks as its initramfs,
// and looks into them. Start with [Write].
//
// The kernel unpacks several archives that follow each other, compressed or
// not, provided that a plain one starts at a multiple of four bytes. All that
// this package writes has such a length, so the results can be concatenated.
package cpio

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/cavaliergopher/cpio"
)

const alignment = 4

// An Entry is a file that root owns. Its directory must come before it, in
// this archive or an earlier one.
type Entry struct {
	// Name is relative to the root, as in "dev/console".
	Name string
	// Mode is the permission bits, and for other than a regular file one of
	// [fs.ModeDir], [fs.ModeSymlink], and [fs.ModeDevice] with [fs.ModeCharDevice].
	Mode fs.FileMode
	// Data is a file's content or a link's target.
	Data []byte
	// Major and Minor are a device's numbers.
	Major, Minor uint32
}

// Write writes a plain archive of the entries, in their order. They all have
// the time modTime, which may be zero.
func Write(w io.Writer, modTime time.Time, entries ...Entry) error {
	out := &devicePatcher{w: w}
	archive := cpio.NewWriter(out)
	for _, e := range entries {
		if err := writeEntry(archive, out, modTime, e); err != nil {
			return fmt.Errorf("cannot archive %q: %w", e.Name, err)
		}
	}
	return archive.Close()
}

// WriteGzip is [Write], compressed. Zeros follow the gzip stream, up to a
// multiple of four bytes.
func WriteGzip(w io.Writer, modTime time.Time, entries ...Entry) error {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if err := errors.Join(Write(zip, modTime, entries...), zip.Close()); err != nil {
		return err
	}
	packed.Write(Padding(int64(packed.Len())))
	_, err := packed.WriteTo(w)
	return err
}

// Padding returns the zeros that must follow size bytes of an initramfs from
// elsewhere before an archive can be appended to it.
func Padding(size int64) []byte { return make([]byte, -size&(alignment-1)) }

func writeEntry(archive *cpio.Writer, out *devicePatcher, modTime time.Time, e Entry) error {
	if !fs.ValidPath(e.Name) {
		return errors.New("the name is not a clean relative path")
	}
	h := &cpio.Header{Name: e.Name, Mode: cpio.FileMode(e.Mode.Perm()), Links: 1, ModTime: modTime, Size: int64(len(e.Data))}
	if e.Mode&fs.ModeSticky != 0 {
		h.Mode |= cpio.ModeSticky
	}
	switch e.Mode.Type() {
	case 0:
		h.Mode |= cpio.TypeReg
	case fs.ModeDir:
		h.Mode, h.Links = h.Mode|cpio.TypeDir, 2
	case fs.ModeSymlink:
		h.Mode |= cpio.TypeSymlink
	case fs.ModeDevice | fs.ModeCharDevice:
		h.Mode |= cpio.TypeChar
	default:
		return fmt.Errorf("the type %s is not supported", e.Mode.Type())
	}
	// With the last entry's padding out of the way, the header is written next.
	if err := archive.Flush(); err != nil {
		return err
	}
	out.numbers = fmt.Appendf(nil, "%08X%08X", e.Major, e.Minor)
	if err := archive.WriteHeader(h); err != nil {
		return err
	}
	_, err := archive.Write(e.Data)
	return err
}

// deviceOffset is where a header has its fields c_rmaj and c_rmin.
const deviceOffset = 78

// A devicePatcher fills in the device numbers, which the library leaves zero.
type devicePatcher struct {
	w       io.Writer
	numbers []byte // for the header that the next write holds
}

func (d *devicePatcher) Write(p []byte) (int, error) {
	if d.numbers != nil && len(p) > deviceOffset {
		p = bytes.Clone(p)
		copy(p[deviceOffset:], d.numbers)
		d.numbers = nil
	}
	return d.w.Write(p)
}
