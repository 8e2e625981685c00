// Package chunk stores an image as a run of zstd frames, one for each piece of
// its content, and describes the pieces in an index.
//
// The run is an ordinary zstd file. With the index, a reader can fetch, check
// and expand any piece alone, and tell which pieces it has already.
package chunk

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
)

// The limits of an index. They bound a reader's memory.
const (
	// MaxSize is the most bytes in a chunk, and in its frame.
	MaxSize = 4 << 20
	// MaxCount is the most chunks in an image.
	MaxCount = 1 << 18
	// MaxIndex is the size in bytes of an index of that many.
	MaxIndex = len(magic) + 1 + MaxCount*recordSize
)

// An index file is the magic, a byte for the format, and a record per chunk.
const (
	magic      = "hatchery index\n"
	format     = 1
	recordSize = 2 * (4 + sha256.Size)
)

// A record's numbers are little-endian.
type record struct {
	Size, FrameSize     uint32
	Digest, FrameDigest Digest
}

// A Digest is a SHA-256.
type Digest = [sha256.Size]byte

// An Extent is a run of a file's bytes, and their digest.
type Extent struct {
	Offset, Size int64
	Digest       Digest
}

// End returns the offset that follows the extent.
func (e Extent) End() int64 { return e.Offset + e.Size }

// Matches reports whether data is the extent's content.
func (e Extent) Matches(data []byte) bool { return sha256.Sum256(data) == e.Digest }

// A Chunk is a piece of the image, and its frame in the compressed file.
type Chunk struct{ Plain, Frame Extent }

// An Index lists an image's chunks in order, without gaps.
type Index []Chunk

// Sizes returns the size of the image, and of the compressed file.
func (x Index) Sizes() (plain, frames int64) {
	if len(x) == 0 {
		return 0, 0
	}
	last := x[len(x)-1]
	return last.Plain.End(), last.Frame.End()
}

func (x Index) with(r record) Index {
	plain, frames := x.Sizes()
	return append(x, Chunk{Extent{plain, int64(r.Size), r.Digest}, Extent{frames, int64(r.FrameSize), r.FrameDigest}})
}

// MarshalBinary returns the content of the index's file.
func (x Index) MarshalBinary() ([]byte, error) {
	records := make([]record, len(x))
	for i, c := range x {
		records[i] = record{uint32(c.Plain.Size), uint32(c.Frame.Size), c.Plain.Digest, c.Frame.Digest}
	}
	return binary.Append(append([]byte(magic), format), binary.LittleEndian, records)
}

// ParseIndex reads what [Index.MarshalBinary] wrote.
func ParseIndex(data []byte) (Index, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	switch {
	case !ok || len(rest) == 0:
		return nil, errors.New("it is not an index of chunks")
	case rest[0] != format:
		return nil, fmt.Errorf("it has format %d, and this program reads format %d", rest[0], format)
	case len(data) > MaxIndex:
		return nil, fmt.Errorf("it lists more than %d chunks", MaxCount)
	}
	x := make(Index, 0, len(rest)/recordSize)
	for rest = rest[1:]; len(rest) > 0; rest = rest[recordSize:] {
		var r record
		if _, err := binary.Decode(rest, binary.LittleEndian, &r); err != nil {
			return nil, fmt.Errorf("it ends within the record of chunk %d", len(x))
		}
		if min(r.Size, r.FrameSize) == 0 || max(r.Size, r.FrameSize) > MaxSize {
			return nil, fmt.Errorf("the size of chunk %d is not between 1 and %d bytes", len(x), MaxSize)
		}
		x = x.with(r)
	}
	return x, nil
}
