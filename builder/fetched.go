package builder

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/hatchery/hatchery/builder/internal/deb"
)

// A Deb is a locked package whose file is in the cache, and has been verified.
type Deb struct {
	LockedPackage
	// File must not be changed.
	File string
}

// made returns when the package was made, which dpkg-deb writes into the first
// header of the ar archive, or zero. What is no package at all is left for
// whoever unpacks it to explain.
func (d Deb) made() time.Time {
	const offset, width = 24, 12 // after the magic and the member's name
	f, err := os.Open(d.File)
	if err != nil {
		return time.Time{}
	}
	defer f.Close()
	var seconds uint32
	if _, err := fmt.Fscan(io.NewSectionReader(f, offset, width), &seconds); err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}

// Walk calls visit for each file in the package, with its content.
func (d Deb) Walk(ctx context.Context, visit func(*tar.Header, io.Reader) error) error {
	err := deb.ReadData(ctx, d.File, func(data io.Reader) error {
		for files := tar.NewReader(data); ; {
			h, err := files.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if err := visit(h, files); err != nil {
				return err
			}
		}
	})
	if err != nil {
		return fmt.Errorf("cannot unpack %s %s: %w", d.Name, d.Version, err)
	}
	return nil
}
