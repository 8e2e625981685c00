package volume

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"

	"github.com/hatchery/hatchery/builder/ext4"
	"github.com/hatchery/hatchery/builder/vhdx"
	"github.com/hatchery/hatchery/internal/progress"
)

// Compacted is what [Compact] achieved.
type Compacted struct {
	// Before and After are the lengths of the file.
	Before, After int64
	// ZerosOnly is nil if the filesystem's free space was dropped. Otherwise it
	// says why only zeros were: usually [ErrNotClean].
	ZerosOnly error
}

// ErrNotClean means that the guest did not unmount the volume. Booting and
// stopping it cures that.
var ErrNotClean = ext4.ErrNotClean

// Compact gives back to the host the space of what the guest has deleted. It
// writes a new file, with the log of the old one replayed, and then puts that
// in its place; so it needs room for what is kept.
func Compact(ctx context.Context, path string) (Compacted, error) {
	result, err := compact(ctx, path)
	if err != nil {
		return Compacted{}, fmt.Errorf("cannot compact the volume %q: %w", path, err)
	}
	return result, nil
}

func compact(ctx context.Context, path string) (result Compacted, err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil { // a volume moved to another disk stays there
		return result, explain(err)
	}
	f, err := openExclusive(path)
	if err != nil {
		return result, err
	}
	defer f.Close()
	old, fileSize, err := openDisk(f)
	if err != nil {
		return result, err
	}
	result.Before = fileSize
	unused, err := unusedBlocks(old)
	if err != nil {
		result.ZerosOnly, unused = err, func(int64) bool { return false }
	}
	if err := replace(path, old.Size(), old.ID(), func(disk *vhdx.Writer) error {
		if err := copyUsed(ctx, disk, old, unused); err != nil {
			return err
		}
		result.After = disk.FileSize()
		return beforeReplace(f)
	}); err != nil {
		return result, err
	}
	return result, nil
}

func unusedBlocks(disk *vhdx.Disk) (func(offset int64) bool, error) {
	filesystem, err := ext4.Open(disk, disk.Size())
	if err != nil {
		return nil, err
	}
	usage, err := filesystem.Usage()
	if err != nil {
		return nil, err
	}
	return usage.Unused, nil
}

// copyUsed copies the filesystem blocks that are neither unused nor zeros.
func copyUsed(ctx context.Context, to *vhdx.Writer, from *vhdx.Disk, unused func(offset int64) bool) error {
	var total int64
	for _, length := range from.Stored() {
		total += length
	}
	step := progress.StartBytes(ctx, "Compacting the volume", total)
	defer step.Done()
	buf, zeros := make([]byte, from.BlockSize()), make([]byte, ext4.UsageUnit)
	for offset, length := range from.Stored() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := from.ReadAt(buf[:length], offset); err != nil {
			return err
		}
		keep := func(at int64) bool {
			block := buf[at:min(at+ext4.UsageUnit, length)]
			return !unused(offset+at) && !bytes.Equal(block, zeros[:len(block)])
		}
		for start := int64(0); start < length; start += ext4.UsageUnit {
			end := start
			for end < length && keep(end) {
				end = min(end+ext4.UsageUnit, length)
			}
			if _, err := to.WriteAt(buf[start:end], offset+start); err != nil {
				return err
			}
			start = end
		}
		step.Add(length)
	}
	return nil
}
