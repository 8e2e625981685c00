package vhdx

import (
	"errors"
	"fmt"
	"io"

	"github.com/google/uuid"
)

// A File is a VHDX that can be changed in place, as an [os.File] can.
type File interface {
	io.ReaderAt
	io.WriterAt
	Truncate(size int64) error
	Sync() error
}

// Grow enlarges the disk in file, which has fileSize bytes, to size. The new
// part reads as zeros. A log that a crash has left is replayed first.
//
// The change goes through the log, so after a crash at any moment the disk has
// its old size or its new one, and all of its content.
func Grow(file File, fileSize, size int64) error {
	d, err := Open(file, fileSize)
	if err != nil {
		return err
	}
	grown := d.geometry
	grown.size = size
	switch {
	case size == d.size:
		return nil
	case size < d.size:
		return fmt.Errorf("it has %d bytes, and cannot shrink to %d", d.size, size)
	case d.fixed || d.header.LogLength == 0:
		return errors.New("only a dynamic disk with a log can grow")
	}
	if err := grown.checkSize(); err != nil {
		return err
	}
	changes, err := d.sizeChanges(size)
	if err != nil {
		return err
	}

	u := &update{file: file, header: d.header, slot: d.headerSlot}
	u.header.FileWriteID, u.header.DataWriteID = guid(uuid.New()), guid(uuid.New())
	u.setLog(d.header.LogID)
	end := roundUp(d.file.size, mib)
	u.truncate(end)
	u.apply(d.file.changes)

	// Nothing reads the new entries until the size says so.
	table, entries := d.region(regionBAT), d.bat.extend(grown, d.blocks())
	if grown.batLength() <= int64(table.Length) {
		u.write(entries[d.batLength():], table.Offset+d.batLength())
	} else {
		table.Offset, table.Length = end, uint32(roundUp(grown.batLength(), mib))
		end += int64(table.Length)
		u.write(pad(entries, int(table.Length)), table.Offset)
		regions := encodeRegions(d.regions)
		for _, offset := range regionTableOffsets {
			changes = append(changes, pages(regions, offset)...)
		}
	}
	u.commit(changes, end)
	return u.err
}

// sizeChanges returns the pages that hold the size of the disk, with a new one.
func (d *Disk) sizeChanges(size int64) ([]change, error) {
	value := encode(size)
	start := d.sizeOffset / pageSize * pageSize
	b, err := readAt(d.file, start, roundUp(d.sizeOffset+int64(len(value)), pageSize)-start)
	copy(b[d.sizeOffset-start:], value)
	return pages(b, start), err
}

func pages(b []byte, offset int64) (changes []change) {
	for at := int64(0); at < int64(len(b)); at += pageSize {
		changes = append(changes, change{span{offset + at, pageSize}, b[at:][:pageSize]})
	}
	return changes
}
