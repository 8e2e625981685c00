// Package rfb speaks as much of the Remote Framebuffer protocol (RFC 6143,
// version 3.8) as it takes to drive a desktop and to show it. [Connect] makes
// a client, and [Relay] stands between a server and someone else's client.
//
// The server may be hostile. A screen has at most [MaxSide] pixels a side and
// [MaxPixels] in all, and a message at most [MaxText] bytes of text.
package rfb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
)

// The limits on what a peer may send.
const (
	MaxSide   = 8192
	MaxPixels = 7680 * 4320
	MaxText   = 16 << 20
)

const (
	version      = "RFB 003.008\n"
	securityNone = 1
	shareDesktop = 1
	encodingRaw  = 0
)

// The messages of a client, section 7.5.
const (
	setPixelFormat = 0
	setEncodings   = 2
	updateRequest  = 3
	keyEvent       = 4
	pointerEvent   = 5
	clientCutText  = 6
)

// The messages of a server, section 7.6.
const (
	update        = 0
	bell          = 2
	serverCutText = 3
)

// pixelFormat is that of section 7.4.
type pixelFormat struct {
	BitsPerPixel, Depth   uint8
	BigEndian, TrueColour bool
	Max                   [3]uint16
	Shift                 [3]uint8
	_                     [3]byte
}

type area struct{ X, Y, Width, Height uint16 }

func (a area) rectangle() image.Rectangle {
	return image.Rect(0, 0, int(a.Width), int(a.Height)).Add(image.Pt(int(a.X), int(a.Y)))
}

func read[T any](r io.Reader) (value T, err error) {
	err = binary.Read(r, binary.BigEndian, &value)
	return value, err
}

// write sends a message of a kind, whose body has a fixed size.
func write[T any](w io.Writer, kind byte, body T) error {
	message, err := binary.Append([]byte{kind}, binary.BigEndian, body)
	if err == nil {
		_, err = w.Write(message)
	}
	return err
}

func expect(r io.Reader, want, otherwise string) error {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil {
		return err
	}
	if string(got) != want {
		return errors.New(otherwise)
	}
	return nil
}

// skipText passes over a length and that many bytes.
func skipText(r io.Reader) error {
	length, err := read[uint32](r)
	if err != nil {
		return err
	}
	if length > MaxText {
		return fmt.Errorf("a text of %d bytes is too long", length)
	}
	_, err = io.CopyN(io.Discard, r, int64(length))
	return err
}

// skipCutText passes over the body of a message that offers a clipboard.
func skipCutText(r io.Reader) error {
	if _, err := read[[3]byte](r); err != nil {
		return err
	}
	return skipText(r)
}
