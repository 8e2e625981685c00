package rfb

import (
	"bufio"
	"fmt"
	"image"
	"io"
)

// Buttons is the set of pointer buttons that are down.
type Buttons uint8

// The buttons. A press and a release of the last four is one step of a wheel.
const (
	Left Buttons = 1 << iota
	Middle
	Right
	WheelUp
	WheelDown
	WheelLeft
	WheelRight
)

// bgrx is how a compositor keeps its pixels, so the server need not convert them.
var bgrx = pixelFormat{BitsPerPixel: 32, Depth: 24, TrueColour: true, Max: [3]uint16{255, 255, 255}, Shift: [3]uint8{16, 8, 0}}

// A Client is one connection to a server. It is not safe for concurrent use,
// and of no more use after an error.
type Client struct {
	in     *bufio.Reader
	out    io.Writer
	screen image.Rectangle
}

// Connect greets the server at the other end of conn.
func Connect(conn io.ReadWriter) (*Client, error) {
	if err := greetServer(conn); err != nil {
		return nil, err
	}
	c := &Client{in: bufio.NewReaderSize(conn, 64<<10), out: conn}
	init, err := read[struct {
		Width, Height uint16
		Format        pixelFormat
	}](c.in)
	if err != nil {
		return nil, err
	}
	width, height := int(init.Width), int(init.Height)
	if min(width, height) == 0 || max(width, height) > MaxSide || width*height > MaxPixels {
		return nil, fmt.Errorf("the server claims a screen of %dx%d", width, height)
	}
	c.screen = image.Rect(0, 0, width, height)
	if err := skipText(c.in); err != nil { // the desktop's name
		return nil, err
	}
	if err := write(conn, setPixelFormat, struct {
		_      [3]byte
		Format pixelFormat
	}{Format: bgrx}); err != nil {
		return nil, err
	}
	return c, writeEncodings(conn, []int32{encodingRaw})
}

func writeEncodings(w io.Writer, encodings []int32) error {
	words := []uint16{uint16(len(encodings))}
	for _, encoding := range encodings {
		words = append(words, uint16(encoding>>16), uint16(encoding))
	}
	if _, err := w.Write([]byte{setEncodings}); err != nil {
		return err
	}
	return write(w, 0, words) // a byte of padding comes first
}

// Screen returns the bounds of the screen. A server whose screen changes size
// ends the connection.
func (c *Client) Screen() image.Rectangle { return c.screen }

// Key presses or releases the key of an X11 keysym.
func (c *Client) Key(keysym uint32, down bool) error {
	return write(c.out, keyEvent, struct {
		Down   bool
		_      [2]byte
		Keysym uint32
	}{Down: down, Keysym: keysym})
}

// Pointer puts the pointer at a point of the screen, with those buttons down.
func (c *Client) Pointer(at image.Point, down Buttons) error {
	return write(c.out, pointerEvent, struct {
		Down Buttons
		X, Y uint16
	}{down, uint16(at.X), uint16(at.Y)})
}

// Sync returns once the server has read all that was sent.
func (c *Client) Sync() error {
	_, err := c.Capture(image.Rect(0, 0, 1, 1))
	return err
}
