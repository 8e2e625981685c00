// Package deb reads Debian binary packages, as deb(5) describes them. Start
// with [Open].
//
// A package may have 64 ar members. Its control archive may hold 256 files
// and 64 MiB. The data archive is streamed, and has no limit.
package deb

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// A Package is an open .deb file.
type Package struct {
	// Control holds the files of the control archive, sorted by name.
	Control Control

	data member
	file io.Closer
}

// Open reads the control archive of the .deb at path. The caller must close
// the package.
func Open(path string) (*Package, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	p, err := read(io.NewSectionReader(f, 0, size))
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	p.file = f
	return p, nil
}

func read(file *io.SectionReader) (*Package, error) {
	members, err := readAr(file)
	if err != nil {
		return nil, err
	}
	if len(members) < 3 || members[0].name != "debian-binary" ||
		!strings.HasPrefix(members[1].name, "control.tar") || !strings.HasPrefix(members[2].name, "data.tar") {
		return nil, errors.New("not a Debian package: it must hold debian-binary, control.tar and data.tar")
	}
	version, err := io.ReadAll(io.LimitReader(members[0].content, 16))
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(version, []byte("2.")) {
		return nil, fmt.Errorf("the package has format %q, and only 2.x is known", bytes.TrimSpace(version))
	}
	control, err := readControl(members[1])
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", members[1].name, err)
	}
	return &Package{Control: control, data: members[2]}, nil
}

// Data returns the tar archive of the package's files, decompressed. The
// compressor's checksum is verified only when the stream is read to its end.
func (p *Package) Data() (io.ReadCloser, error) { return p.data.decompress() }

// ReadData calls use on the [Package.Data] of the .deb at path. Cancelling ctx
// ends its reading.
func ReadData(ctx context.Context, path string, use func(io.Reader) error) error {
	p, err := Open(path)
	if err != nil {
		return err
	}
	defer p.Close()
	defer context.AfterFunc(ctx, func() { _ = p.Close() })()
	data, err := p.Data()
	if err == nil {
		err = errors.Join(use(data), data.Close())
	}
	return cmp.Or(ctx.Err(), err)
}

// Close releases the file.
func (p *Package) Close() error { return p.file.Close() }
