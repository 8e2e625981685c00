package deb

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/bytesize"
)

const (
	maxControlFiles = 256
	maxControlSize  = 64 * bytesize.MiB
)

// Control is a package's control archive.
type Control []ControlFile

// A ControlFile is one file of it, such as "control" or "postinst".
type ControlFile struct {
	Name    string // without a directory
	Mode    uint32 // permission bits
	Content []byte
}

// File returns the content of the named file, and whether there is one.
func (c Control) File(name string) ([]byte, bool) {
	for _, f := range c {
		if f.Name == name {
			return f.Content, true
		}
	}
	return nil, false
}

func readControl(m member) (Control, error) {
	stream, err := m.decompress()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var control Control
	for archive, room := tar.NewReader(stream), maxControlSize; ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		name := path.Clean(h.Name)
		if name == "." {
			continue
		}
		if h.Typeflag != tar.TypeReg || name == ".." || strings.Contains(name, "/") {
			return nil, fmt.Errorf("%q is not a plain file at the top of the archive", h.Name)
		}
		if room -= h.Size; room < 0 || len(control) == maxControlFiles {
			return nil, fmt.Errorf("it holds more than %d files or %s", maxControlFiles, bytesize.Format(maxControlSize))
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		control = append(control, ControlFile{name, uint32(h.Mode & 0o777), content})
	}
	if _, ok := control.File("control"); !ok {
		return nil, errors.New("it has no control file")
	}
	slices.SortStableFunc(control, func(a, b ControlFile) int { return strings.Compare(a.Name, b.Name) })
	return control, nil
}

func (c Control) tar() []byte {
	var buffer bytes.Buffer
	// Writing to memory cannot fail, and these files came from a tar.
	archive := tar.NewWriter(&buffer)
	for _, f := range c {
		_ = archive.WriteHeader(&tar.Header{Name: "./" + f.Name, Mode: int64(f.Mode), Size: int64(len(f.Content)), Format: tar.FormatGNU})
		_, _ = archive.Write(f.Content)
	}
	_ = archive.Close()
	return buffer.Bytes()
}
