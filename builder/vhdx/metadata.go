package vhdx

import (
	"errors"
	"fmt"
	"math/bits"
)

// metadataTable is section 2.6.1.1. Count items follow it.
type metadataTable struct {
	Signature uint64
	_         uint16
	Count     uint16
	_         [20]byte
}

// item is section 2.6.1.2.
type item struct {
	ID     guid
	Offset uint32 // within the region
	Length uint32
	Flags  uint32
	_      uint32
}

const (
	entrySize = 32 // of an item, a region, and the head of the metadata table

	itemVirtualDisk = 2
	itemRequired    = 4
)

// The known items (2.6.2).
var (
	itemParameters     = parseGUID("CAA16737-FA36-4D43-B3B6-33F0AA44E76B")
	itemSize           = parseGUID("2FA54224-CD1B-4876-B211-5DBED83BF4B8")
	itemDiskID         = parseGUID("BECA12AB-B2E6-4523-93EF-C309E000C746")
	itemLogicalSector  = parseGUID("8141BF1D-A96F-4709-BA47-F233A8FAAB5F")
	itemPhysicalSector = parseGUID("CDA348C7-445D-4471-9CC9-E9885251C556")
)

// parameters is section 2.6.2.1.
type parameters struct {
	BlockSize uint32
	Flags     uint32
}

const (
	flagFixed     = 1
	flagHasParent = 2
)

// metadata is what the metadata region says.
type metadata struct {
	geometry
	id         guid
	fixed      bool
	sizeOffset int64 // of the disk's size, in the file
}

func (m metadata) encode() []byte {
	const ofDisk = itemVirtualDisk | itemRequired
	var items []item
	var values []byte
	add := func(id guid, flags uint32, value []byte) {
		items = append(items, item{ID: id, Offset: uint32(tableSize + len(values)), Length: uint32(len(value)), Flags: flags})
		values = append(values, value...)
	}
	add(itemParameters, itemRequired, encode(parameters{BlockSize: uint32(m.blockSize)}))
	add(itemSize, ofDisk, encode(m.size))
	add(itemDiskID, ofDisk, m.id[:])
	add(itemLogicalSector, ofDisk, encode(uint32(m.sectorSize)))
	add(itemPhysicalSector, ofDisk, encode(uint32(pageSize)))
	table := encode(metadataTable{Signature: metadataSignature, Count: uint16(len(items))})
	return append(pad(append(table, encode(items)...), tableSize), values...)
}

var itemLengths = map[guid]uint32{itemParameters: 8, itemSize: 8, itemDiskID: 16, itemLogicalSector: 4, itemPhysicalSector: 4}

func readMetadata(f *replayed, r region) (m metadata, err error) {
	table, err := readAt(f, r.Offset, tableSize)
	if err != nil {
		return m, err
	}
	head := decode[metadataTable](table)
	if head.Signature != metadataSignature || head.Count > maxEntries {
		return m, damaged("it has no metadata table")
	}
	values := map[guid][]byte{}
	unknown := false
	for i := range int(head.Count) {
		it := decode[item](table[(i+1)*entrySize:])
		length, known := itemLengths[it.ID]
		if !known {
			unknown = unknown || it.Flags&itemRequired != 0
			continue
		}
		if values[it.ID] != nil || it.Length != length || it.Offset < tableSize || it.Offset > r.Length-length {
			return m, damaged("metadata item %d is repeated or out of place", i)
		}
		offset := r.Offset + int64(it.Offset)
		if values[it.ID], err = readAt(f, offset, int64(length)); err != nil {
			return m, err
		}
		if it.ID == itemSize {
			m.sizeOffset = offset
		}
	}
	if len(values) != len(itemLengths) {
		return m, damaged("a metadata item is missing")
	}
	params := decode[parameters](values[itemParameters])
	m.id, m.fixed = guid(values[itemDiskID]), params.Flags&flagFixed != 0
	m.geometry = geometry{decode[int64](values[itemSize]), int64(params.BlockSize), int64(decode[uint32](values[itemLogicalSector]))}
	switch {
	case params.Flags&flagHasParent != 0:
		return m, errors.New("it is a differencing disk, which needs its parent")
	case unknown:
		return m, errors.New("it requires metadata of an unknown kind")
	case bits.OnesCount32(params.BlockSize) != 1 || m.blockSize < mib || m.blockSize > 256*mib:
		return m, damaged("its blocks have %d bytes", m.blockSize)
	case m.sectorSize != sectorSize && m.sectorSize != pageSize:
		return m, damaged("its sectors have %d bytes", m.sectorSize)
	}
	return m, m.checkSize()
}

func (g geometry) checkSize() error {
	if g.size <= 0 || g.size > MaxSize || g.size%g.sectorSize != 0 {
		return fmt.Errorf("a disk must be whole sectors and at most 16 TiB, not %d bytes", g.size)
	}
	return nil
}
