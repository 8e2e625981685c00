// Package vhdx writes, reads and enlarges dynamic VHDX files, the virtual
// disks of Hyper-V. Use [NewWriter], [Open] and [Grow].
//
// Section numbers are those of Microsoft's specification, [MS-VHDX].
// Differencing disks are not supported.
package vhdx

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/google/uuid"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// MaxSize is the largest disk that this package writes or reads.
	MaxSize = 16 << 40

	sectorSize = 512     // the logical sector that we write
	pageSize   = 4 * kib // the unit of headers and of the log
	tableSize  = 64 * kib
)

// The header section (2.2) has fixed places for two copies of each structure.
var (
	headerOffsets      = [2]int64{64 * kib, 128 * kib}
	regionTableOffsets = [2]int64{192 * kib, 256 * kib}
)

// The signatures of the structures.
const (
	fileSignature     = "vhdxfile"
	headerSignature   = 0x64616568         // "head"
	regionSignature   = 0x69676572         // "regi"
	metadataSignature = 0x617461646174656D // "metadata"
)

// header is section 2.2.2.
type header struct {
	Signature   uint32
	Checksum    uint32
	Sequence    uint64
	FileWriteID guid
	DataWriteID guid
	LogID       guid // zero when there is nothing to replay
	LogVersion  uint16
	Version     uint16
	LogLength   uint32
	LogOffset   int64
}

func (h header) encode() []byte { return seal(pad(encode(h), pageSize)) }

// regionTable is section 2.2.3.1. Count regions follow it.
type regionTable struct {
	Signature uint32
	Checksum  uint32
	Count     uint32
	_         uint32
}

// region is section 2.2.3.2.
type region struct {
	ID       guid
	Offset   int64
	Length   uint32
	Required uint32
}

func encodeRegions(regions []region) []byte {
	head := regionTable{Signature: regionSignature, Count: uint32(len(regions))}
	return seal(pad(append(encode(head), encode(regions)...), tableSize))
}

var (
	regionBAT      = parseGUID("2DC27766-F623-4200-9D64-115E9BFD4A08")
	regionMetadata = parseGUID("8B7CA206-4790-4B9A-B8FE-575F050F886E")
)

// maxEntries bounds the region table and the metadata table.
const maxEntries = 2047

// A guid is as it is stored: with its first three fields little-endian.
type guid [16]byte

func parseGUID(text string) guid {
	g := guid(uuid.MustParse(text))
	slices.Reverse(g[:4])
	slices.Reverse(g[4:6])
	slices.Reverse(g[6:8])
	return g
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum returns the CRC of a structure that keeps its own at offset 4.
func checksum(b []byte) uint32 {
	sum := crc32.Update(0, castagnoli, b[:4])
	sum = crc32.Update(sum, castagnoli, make([]byte, 4))
	return crc32.Update(sum, castagnoli, b[8:])
}

func seal(b []byte) []byte {
	binary.LittleEndian.PutUint32(b[4:], checksum(b))
	return b
}

func sealed(b []byte) bool { return binary.LittleEndian.Uint32(b[4:]) == checksum(b) }

func encode[T any](v T) []byte {
	b, err := binary.Append(nil, binary.LittleEndian, v)
	if err != nil {
		panic(err) // T has no fixed size
	}
	return b
}

// decode returns the structure at the start of b, which must be long enough.
func decode[T any](b []byte) (v T) {
	if _, err := binary.Decode(b, binary.LittleEndian, &v); err != nil {
		panic(err)
	}
	return v
}

func pad(b []byte, size int) []byte { return append(b, make([]byte, size-len(b))...) }

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func isZero(b []byte) bool { return len(b) == 0 || b[0] == 0 && bytes.Equal(b[1:], b[:len(b)-1]) }

func readAt(r io.ReaderAt, offset, length int64) ([]byte, error) {
	b := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(r, offset, length), b)
	return b, err
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the VHDX is damaged: "+format, args...)
}
