package rootfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hatchery/hatchery/builder/ext4"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/rootfs/internal/source"
)

// PackOptions say what [Pack] reads and writes.
type PackOptions struct {
	// Source is a directory, or a tar archive that is plain or compressed with
	// gzip, xz, zstd or bzip2. "-" is an archive on standard input.
	Source string
	// Out is the VHDX to write.
	Out string
	// Size is the size of the disk in bytes. It is rounded up to a whole MiB.
	Size int64
	// Label is the label of the filesystem. It has at most 16 bytes.
	Label string
	// Epoch, unless it is zero, is the filesystem's time of creation, and
	// replaces every later time of a file.
	Epoch time.Time
}

// Pack writes a directory or an archive, as it is, into an ext4 filesystem in
// a dynamic VHDX. The same files give the same bytes. If it fails, a file that
// was at Out is untouched.
func Pack(ctx context.Context, options PackOptions) error {
	filesystem := ext4.Options{Size: options.Size, Label: options.Label, Time: options.Epoch}
	err := checkImage(options.Out, filesystem)
	if err == nil && sameFile(options.Source, options.Out) {
		err = hint.Wrap(errors.New("it is the archive being packed"), "give the image another name")
	}
	if err != nil {
		return fmt.Errorf("cannot write %q: %w", options.Out, err)
	}
	files, err := source.Open(ctx, options.Source, options.Out)
	if err != nil {
		return fmt.Errorf("cannot pack %q: %w", options.Source, err)
	}
	defer files.Close()
	if !options.Epoch.IsZero() {
		files.Tree.ClampTimes(options.Epoch)
	}
	return writeImage(ctx, options.Out, files.Tree, filesystem)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
