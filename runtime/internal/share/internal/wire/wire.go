// Package wire reads the requests of 9P2000.L and writes its replies.
//
// A message is size[4] type[1] tag[2] and a body, little-endian throughout.
// Read its [Header], [Parse] the body, and answer with a [Reply].
package wire

import (
	"encoding/binary"
	"fmt"
)

// Dialect is the only version of the protocol that is spoken.
const Dialect = "9P2000.L"

// Sizes, in bytes unless the name says otherwise.
const (
	HeaderSize = 7
	// DataOverhead is what precedes the data in a reply to Read or Readdir.
	DataOverhead = HeaderSize + 4
	// MaxMessage is the most that Linux's fd transport can use.
	MaxMessage = 1 << 20
	// MaxControl bounds the messages that carry no file data. The longest that
	// Linux sends is a Symlink of 4,095 bytes with a name of 255.
	MaxControl = 8 << 10
	// MaxWalkNames is the protocol's MAXWELEM.
	MaxWalkNames = 16
)

// A Type identifies a request. Its reply has the next number.
type Type uint8

// The requests of 9P2000.L that are understood.
const (
	Tstatfs   Type = 8
	Tlopen    Type = 12
	Tlcreate  Type = 14
	Tsymlink  Type = 16
	Tmknod    Type = 18
	Trename   Type = 20
	Treadlink Type = 22
	Tgetattr  Type = 24
	Tsetattr  Type = 26
	Treaddir  Type = 40
	Tfsync    Type = 50
	Tlock     Type = 52
	Tgetlock  Type = 54
	Tlink     Type = 70
	Tmkdir    Type = 72
	Trenameat Type = 74
	Tunlinkat Type = 76
	Tversion  Type = 100
	Tattach   Type = 104
	Tflush    Type = 108
	Twalk     Type = 110
	Tread     Type = 116
	Twrite    Type = 118
	Tclunk    Type = 120
	Tremove   Type = 122

	rlerror Type = 7
)

// A Tag pairs a reply with its request.
type Tag uint16

// A Fid is the client's name for a file.
type Fid uint32

// A Header starts every message.
type Header struct {
	Size uint32 // of the whole message
	Type Type
	Tag  Tag
}

// ParseHeader decodes a request's header and checks its size against msize,
// the agreed limit. After an error the stream cannot be trusted.
func ParseHeader(b [HeaderSize]byte, msize uint32) (Header, error) {
	h := Header{binary.LittleEndian.Uint32(b[:]), Type(b[4]), Tag(binary.LittleEndian.Uint16(b[5:]))}
	if h.Type != Twrite {
		msize = min(msize, MaxControl)
	}
	if h.Size < HeaderSize || h.Size > msize {
		return h, fmt.Errorf("a message of type %d claims %d bytes, outside %d to %d", h.Type, h.Size, HeaderSize, msize)
	}
	return h, nil
}
