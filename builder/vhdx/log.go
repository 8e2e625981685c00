package vhdx

import "slices"

// The signatures of the log's structures.
const (
	entrySignature = 0x65676F6C // "loge"
	zeroSignature  = 0x6F72657A // "zero"
	descSignature  = 0x63736564 // "desc"
	dataSignature  = 0x61746164 // "data"
)

// entryHeader is section 2.3.1.1. Its descriptors follow it, and then, from the
// next page on, a data sector for each data descriptor.
type entryHeader struct {
	Signature   uint32
	Checksum    uint32
	Length      uint32
	Tail        uint32 // where in the log the oldest entry to replay is
	Sequence    uint64
	Descriptors uint32
	_           uint32
	LogID       guid
	FlushedSize int64 // the file is known to have been this long
	LastSize    int64 // the file must be made this long
}

// zeroDescriptor is section 2.3.1.2.
type zeroDescriptor struct {
	Signature uint32
	_         uint32
	Length    int64
	Offset    int64
	Sequence  uint64
}

// dataDescriptor is section 2.3.1.3. It holds the bytes of a page that its
// data sector has no room for.
type dataDescriptor struct {
	Signature uint32
	Trailing  [4]byte
	Leading   [8]byte
	Offset    int64
	Sequence  uint64
}

// dataSector is section 2.3.1.4.
type dataSector struct {
	Signature    uint32
	SequenceHigh uint32
	Middle       [pageSize - 12]byte
	SequenceLow  uint32
}

const (
	entryHeaderSize = 64
	descriptorSize  = 32
)

// A change sets a part of the file to one page of data, or to zeros if data is nil.
type change struct {
	span
	data []byte
}

// An entry is changes that are made together or not at all.
type entry struct {
	entryHeader
	changes []change
}

func (h header) log() span { return span{h.LogOffset, int64(h.LogLength)} }

func descriptorArea(count uint32) int64 {
	return roundUp(entryHeaderSize+descriptorSize*int64(count), pageSize)
}

// parseEntry returns the entry that b is, if it is intact.
func parseEntry(b []byte) (e entry, ok bool) {
	e.entryHeader = decode[entryHeader](b)
	if descriptorArea(e.Descriptors) > int64(len(b)) || !sealed(b) {
		return e, false
	}
	sectors := b[descriptorArea(e.Descriptors):]
	for i := range int(e.Descriptors) {
		raw := b[entryHeaderSize+i*descriptorSize:]
		switch d := decode[dataDescriptor](raw); {
		case d.Sequence != e.Sequence:
			return e, false
		case d.Signature == zeroSignature:
			e.changes = append(e.changes, change{span: span{d.Offset, decode[zeroDescriptor](raw).Length}})
		case d.Signature == descSignature && len(sectors) > 0:
			s := decode[dataSector](sectors)
			if s.Signature != dataSignature || uint64(s.SequenceHigh)<<32|uint64(s.SequenceLow) != e.Sequence {
				return e, false
			}
			e.changes = append(e.changes, change{span{d.Offset, pageSize}, slices.Concat(d.Leading[:], s.Middle[:], d.Trailing[:])})
			sectors = sectors[pageSize:]
		default:
			return e, false
		}
	}
	return e, true
}

// encode returns the entry as it is stored, working out its header's lengths.
func (e entry) encode() []byte {
	var descriptors, sectors []byte
	for _, c := range e.changes {
		if c.data == nil {
			descriptors = append(descriptors, encode(zeroDescriptor{Signature: zeroSignature, Length: c.length, Offset: c.offset, Sequence: e.Sequence})...)
			continue
		}
		descriptors = append(descriptors, encode(dataDescriptor{descSignature, [4]byte(c.data[pageSize-4:]), [8]byte(c.data), c.offset, e.Sequence})...)
		sectors = append(sectors, encode(dataSector{dataSignature, uint32(e.Sequence >> 32), [pageSize - 12]byte(c.data[8:]), uint32(e.Sequence)})...)
	}
	e.Signature, e.Descriptors = entrySignature, uint32(len(e.changes))
	area := int(descriptorArea(e.Descriptors))
	e.Length = uint32(area + len(sectors))
	return seal(append(pad(append(encode(e.entryHeader), descriptors...), area), sectors...))
}
