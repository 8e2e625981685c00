// Package volume looks after a guest's writable disks from the host. Each is a
// dynamic VHDX that holds one ext4 filesystem and no partition table.
//
// [Grow] and [Compact] are for a disk that no VM has open, and refuse one that
// is in use. Either may be interrupted at any moment without loss.
package volume

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/hatchery/hatchery/builder/ext4"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/builder/vhdx"
	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/bytesize"
)

// Create puts an empty volume at path, in place of any file that is there. Its
// disk id and UUID are unique, and its root belongs to root. The label has at
// most 16 bytes, and size is rounded up to a whole MiB.
func Create(ctx context.Context, path, label string, size int64) error {
	options := ext4.Options{Size: wholeMiB(size), Label: label, Time: time.Now(), UUID: uuid.New(), OneBackup: true}
	empty := tree.New()
	empty.Root().ModTime = options.Time
	err := options.Validate()
	if err == nil {
		err = replace(path, options.Size, uuid.New(), func(disk *vhdx.Writer) error {
			_, err := ext4.Write(ctx, disk, empty, options)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot create the volume %q: %w", path, err)
	}
	return nil
}

// replace atomically puts at path a VHDX whose content fill writes.
func replace(path string, size int64, id [16]byte, fill func(*vhdx.Writer) error) error {
	return atomicfile.Write(path, 0o600, func(f *os.File) error {
		disk, err := vhdx.NewWriter(f, size)
		if err != nil {
			return err
		}
		if err := fill(disk); err != nil {
			return err
		}
		return disk.Finish(id)
	})
}

func wholeMiB(size int64) int64 { return (size + bytesize.MiB - 1) / bytesize.MiB * bytesize.MiB }

// Info describes a volume.
type Info struct {
	// Size is the size of the disk, as the guest sees it.
	Size int64
	// FileSize is the length of the file on the host.
	FileSize int64
	Label    string
}

// Stat describes the volume at path. It changes nothing, and on Linux it also
// works while a guest runs.
func Stat(path string) (Info, error) {
	info, err := stat(path)
	if err != nil {
		return Info{}, fmt.Errorf("cannot read the volume %q: %w", path, err)
	}
	return info, nil
}

func stat(path string) (Info, error) {
	f, err := os.Open(path)
	if err != nil {
		return Info{}, explain(err)
	}
	defer f.Close()
	disk, fileSize, err := openDisk(f)
	if err != nil {
		return Info{}, err
	}
	filesystem, err := ext4.Open(disk, disk.Size())
	if err != nil {
		return Info{}, err
	}
	return Info{Size: disk.Size(), FileSize: fileSize, Label: filesystem.Label}, nil
}

func openDisk(f *os.File) (disk *vhdx.Disk, fileSize int64, err error) {
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}
	disk, err = vhdx.Open(f, info.Size())
	return disk, info.Size(), err
}

// Grow enlarges the disk to size, rounded up to a whole MiB, and does nothing
// to one that is as large already. The filesystem keeps its size until the
// guest grows it with EXT4_IOC_RESIZE_FS.
func Grow(ctx context.Context, path string, size int64) error {
	if err := grow(ctx, path, wholeMiB(size)); err != nil {
		return fmt.Errorf("cannot grow the volume %q: %w", path, err)
	}
	return nil
}

func grow(ctx context.Context, path string, size int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f, err := openExclusive(path)
	if err != nil {
		return err
	}
	defer f.Close()
	disk, fileSize, err := openDisk(f)
	if err != nil || disk.Size() >= size {
		return err
	}
	return vhdx.Grow(f, fileSize, size)
}
