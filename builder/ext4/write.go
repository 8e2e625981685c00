package ext4

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/progress"
)

// maxLabel is the length of the longest label, in bytes.
const maxLabel = 16

// Options describe a filesystem.
type Options struct {
	// Size is the size of the disk in bytes, from [MinSize] to [MaxSize].
	Size  int64
	Label string
	// Time is recorded as the time of creation. The zero time stands for 1970.
	Time time.Time
	// UUID identifies the filesystem. If it is zero, one is derived from the content.
	UUID [16]byte
	// OneBackup writes only the backup superblock that e2fsck tries first, and
	// leaves the places of the others blank. Each would take a block of a VHDX.
	OneBackup bool
}

// Validate reports what [Write] would refuse in the options.
func (o Options) Validate() error {
	if o.Size < MinSize || o.Size > MaxSize {
		return fmt.Errorf("the size must be from 8 MiB to 16 TiB, not %s", bytesize.Format(o.Size))
	}
	if len(o.Label) > maxLabel || strings.ContainsRune(o.Label, 0) {
		return fmt.Errorf("the label %q must have at most %d bytes, and no NUL", o.Label, maxLabel)
	}
	return nil
}

// Write makes a filesystem that holds t, and returns its UUID. The disk must
// read as zeros wherever it is not written. The same tree and options give the
// same calls of WriteAt, one at a time and in the same order.
//
// A tree that ext4 cannot hold is refused before anything is written, with a
// [*TooLargeError] if only the size is at fault. /lost+found is added if the
// tree lacks it, and every block of zeros in a file becomes a hole.
func Write(ctx context.Context, disk io.WriterAt, t *tree.Tree, options Options) (uuid [16]byte, err error) {
	if err := options.Validate(); err != nil {
		return uuid, err
	}
	seeds := seedsOf(options.UUID)
	w := &writer{options: options, seed: seeds.Checksum}
	if w.plan, err = newPlan(t, seeds.Hash); err != nil {
		return uuid, err
	}
	if w.layout, err = w.fit(ctx, options.Size); err != nil {
		return uuid, err
	}
	w.out = newOutput(disk)
	uuid, err = w.write(ctx)
	return uuid, cmp.Or(w.out.close(), err) // a failed disk also fails the file being stored
}

type seeds struct {
	Hash     hashSeed
	Checksum crc
}

// seedsOf takes the UUID of the options: a derived one is known only at the end.
func seedsOf(uuid [16]byte) seeds {
	sum := sha256.Sum256(uuid[:])
	return get[seeds](sum[:])
}

type writer struct {
	*plan
	*layout
	options Options
	seed    crc
	out     *output
}

func (w *writer) write(ctx context.Context) (uuid [16]byte, err error) {
	for i := range w.inodes {
		if err := cmp.Or(ctx.Err(), w.writeMetadata(uint32(i+1))); err != nil {
			return uuid, err
		}
	}
	journal, err := w.placeJournal()
	if err != nil {
		return uuid, err
	}
	if err := w.writeFiles(ctx); err != nil {
		return uuid, err
	}
	if err := w.writeInodes(); err != nil {
		return uuid, err
	}
	descriptors, free, err := w.writeGroups()
	if err != nil {
		return uuid, err
	}
	s := w.superblock(w.options.UUID, free)
	if s.UUID == ([16]byte{}) {
		b := make([]byte, superblockSize)
		s.encode(b)
		s.UUID = [16]byte(w.out.fingerprint(b))
		s.UUID[6], s.UUID[8] = s.UUID[6]&0x0F|0x80, s.UUID[8]&0x3F|0x80 // version 8 of RFC 9562
	}
	return s.UUID, errors.Join(w.writeJournal(journal, s.UUID), w.writeSupers(s, descriptors))
}

// writeMetadata writes the blocks of an inode that are not a file's data.
func (w *writer) writeMetadata(number uint32) error {
	in := &w.inodes[number-1]
	if in.xattrs != nil && len(in.xattrs.inBlock) > 0 {
		r, err := w.claim(in, 1)
		if err != nil {
			return err
		}
		in.xattrBlock = uint32(r.start)
		if err := w.out.put(r.start, in.xattrs.encodeBlock(r.start, w.seed)); err != nil {
			return err
		}
	}
	var data []byte
	switch {
	case in.dir != nil:
		data = in.dir.encode(w.seed.ofInode(number))
	case in.size >= blockMapSize && in.node.Mode.Type() == fs.ModeSymlink:
		data = make([]byte, blockSize)
		copy(data, in.node.Target)
	default:
		return nil
	}
	var extents extentList
	if err := w.store(in, &extents, 0, data); err != nil {
		return err
	}
	return w.writeExtents(number, extents)
}

func (w *writer) writeFiles(ctx context.Context) error {
	var total int64
	for _, in := range w.files() {
		total += in.size
	}
	if total == 0 {
		return nil
	}
	step := progress.StartBytes(ctx, "Writing the filesystem", total)
	defer step.Done()
	buf := make([]byte, readSize)
	var extents extentList
	for number, in := range w.files() {
		extents = extents[:0]
		var reported int64
		err := scan(ctx, in.node.Content, buf, func(logical int64, data []byte) error {
			reached := min(logical*blockSize+int64(len(data)), in.size)
			step.Add(reached - reported)
			reported = reached
			return w.store(in, &extents, logical, data)
		})
		if err == nil {
			err = w.writeExtents(number, extents)
		}
		if err != nil {
			return w.blame(number, err)
		}
		if reported < in.size {
			step.Add(in.size - reported)
		}
	}
	return nil
}

// store writes blocks of an inode, from its block logical on, to the next free ones.
func (w *writer) store(in *inode, extents *extentList, logical int64, data []byte) error {
	for len(data) > 0 {
		r, err := w.claim(in, int64(len(data)/blockSize))
		if err != nil {
			return err
		}
		extents.add(logical, r)
		if err := w.out.put(r.start, data[:r.count*blockSize]); err != nil {
			return err
		}
		logical, data = logical+r.count, data[r.count*blockSize:]
	}
	return nil
}

// claim gives an inode up to count consecutive blocks.
func (w *writer) claim(in *inode, count int64) (run, error) {
	r := w.take(count)
	if r.end() > w.blocks {
		return run{}, errFull
	}
	in.blocks += uint32(r.count)
	return r, nil
}
