package vhdx

import (
	"errors"
	"io"
	"iter"
	"slices"
)

// A Disk is the virtual disk in a VHDX. It is safe for concurrent use.
type Disk struct {
	metadata
	file       *replayed
	header     header
	headerSlot int
	regions    []region
	bat        bat
}

// Size returns the size of the disk as a guest sees it.
func (d *Disk) Size() int64 { return d.size }

// ID returns the identity of the disk.
func (d *Disk) ID() [16]byte { return d.id }

// BlockSize returns the unit in which the file grows.
func (d *Disk) BlockSize() int64 { return d.blockSize }

// Fixed reports whether the disk is a fixed one rather than dynamic.
func (d *Disk) Fixed() bool { return d.fixed }

// Dirty reports whether the file's last writer left its log open.
func (d *Disk) Dirty() bool { return d.header.LogID != guid{} }

// Stored yields, in order, the offset and length of each part of the disk that
// the file holds. The rest reads as zeros.
func (d *Disk) Stored() iter.Seq2[int64, int64] {
	return func(yield func(offset, length int64) bool) {
		for block := range d.blocks() {
			offset := block * d.blockSize
			if d.bat.get(d.index(block)).present() && !yield(offset, min(d.blockSize, d.size-offset)) {
				return
			}
		}
	}
}

// ReadAt reads from the virtual disk.
func (d *Disk) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errors.New("cannot read before the start of the virtual disk")
	}
	for n < len(p) {
		if offset >= d.size {
			return n, io.EOF
		}
		within := offset % d.blockSize
		part := p[n:][:min(int64(len(p)-n), d.blockSize-within, d.size-offset)]
		if e := d.bat.get(d.index(offset / d.blockSize)); !e.present() {
			clear(part)
		} else if _, err := d.file.ReadAt(part, e.offset()+within); err != nil {
			return n, err
		}
		n, offset = n+len(part), offset+int64(len(part))
	}
	return n, nil
}

// region returns one of the two regions that every open disk has.
func (d *Disk) region(id guid) *region {
	return &d.regions[slices.IndexFunc(d.regions, func(r region) bool { return r.ID == id })]
}
