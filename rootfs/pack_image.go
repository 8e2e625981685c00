package rootfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/builder/ext4"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/builder/vhdx"
	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
)

// writeImage replaces the file at path with a VHDX that holds t, or leaves it
// as it was. The size is rounded up to a whole MiB, and times are not clamped.
func writeImage(ctx context.Context, path string, t *tree.Tree, options ext4.Options) error {
	err := checkImage(path, options)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		options.Size = (options.Size + bytesize.MiB - 1) / bytesize.MiB * bytesize.MiB
		err = atomicfile.Write(path, 0o666, func(f *os.File) error {
			file, done := bulkWriter(f)
			defer done()
			disk, err := vhdx.NewWriter(file, options.Size)
			if err != nil {
				return err
			}
			uuid, err := ext4.Write(ctx, disk, t, options)
			if err != nil {
				return err
			}
			return disk.Finish(uuid)
		})
	}
	if err == nil {
		return nil
	}
	if large, ok := errors.AsType[*ext4.TooLargeError](err); ok && large.Need <= ext4.MaxSize {
		err = hint.Wrap(err, "pass --size %dM, or more to leave room for writing", large.Need/bytesize.MiB)
	}
	return fmt.Errorf("cannot write %q: %w", path, err)
}

// checkImage finds what is wrong with a request before work is spent on it.
func checkImage(path string, options ext4.Options) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || path == "" || os.IsPathSeparator(path[len(path)-1]) {
		return hint.Wrap(errors.New("it is not a regular file"), "name the image itself, such as image.vhdx")
	}
	return options.Validate()
}
