package rfb

import (
	"errors"
	"fmt"
	"image"
	"io"
)

// What a server may send in answer to one request.
const (
	maxMessages = 1024
	maxScreens  = 4
)

// A capture is a picture that updates are filling in.
type capture struct {
	*image.RGBA
	// missing counts the pixels that are still transparent.
	missing int
	// allowance is how many more pixels the server may send.
	allowance int
	row       []byte
}

// Capture returns the pixels of a region, which must lie within the screen.
func (c *Client) Capture(region image.Rectangle) (*image.RGBA, error) {
	request := struct {
		Incremental bool
		Area        area
	}{Area: area{uint16(region.Min.X), uint16(region.Min.Y), uint16(region.Dx()), uint16(region.Dy())}}
	if err := write(c.out, updateRequest, request); err != nil {
		return nil, err
	}
	picture := &capture{
		RGBA: image.NewRGBA(region), missing: region.Dx() * region.Dy(),
		allowance: maxScreens * c.screen.Dx() * c.screen.Dy(), row: make([]byte, 4*c.screen.Dx()),
	}
	for range maxMessages {
		if err := c.receive(picture); err != nil {
			return nil, err
		}
		if picture.missing == 0 {
			return picture.RGBA, nil
		}
	}
	return nil, errors.New("the server does not send the picture")
}

func (c *Client) receive(picture *capture) error {
	switch kind, err := c.in.ReadByte(); {
	case err != nil, kind == bell:
		return err
	case kind == serverCutText:
		return skipCutText(c.in)
	case kind != update:
		return fmt.Errorf("the server sent a message of the unknown type %d", kind)
	}
	header, err := read[struct {
		_          byte
		Rectangles uint16
	}](c.in)
	for i := 0; err == nil && i < int(header.Rectangles); i++ {
		err = c.receiveRectangle(picture)
	}
	return err
}

// receiveRectangle takes what falls outside the picture too: a server adds
// whatever else has changed.
func (c *Client) receiveRectangle(picture *capture) error {
	header, err := read[struct {
		Area     area
		Encoding int32
	}](c.in)
	sent := header.Area.rectangle()
	picture.allowance -= sent.Dx() * sent.Dy()
	switch {
	case err != nil:
		return err
	case header.Encoding != encodingRaw:
		return fmt.Errorf("the server used the encoding %d, which was not offered", header.Encoding)
	case sent.Empty():
		return nil
	case !sent.In(c.screen):
		return fmt.Errorf("the server sent the rectangle %v, which is off the screen", sent)
	case picture.allowance < 0:
		return errors.New("the server sends far more than was asked for")
	}
	row, wanted := picture.row[:4*sent.Dx()], sent.Intersect(picture.Rect)
	for y := sent.Min.Y; y < sent.Max.Y; y++ {
		if _, err := io.ReadFull(c.in, row); err != nil {
			return err
		}
		if y >= wanted.Min.Y && y < wanted.Max.Y {
			picture.fill(picture.PixOffset(wanted.Min.X, y), row[4*(wanted.Min.X-sent.Min.X):][:4*wanted.Dx()])
		}
	}
	return nil
}

func (p *capture) fill(offset int, pixels []byte) {
	for to := p.Pix[offset:]; len(pixels) >= 4; to, pixels = to[4:], pixels[4:] {
		if to[3] == 0 {
			p.missing--
		}
		to[0], to[1], to[2], to[3] = pixels[2], pixels[1], pixels[0], 0xff
	}
}
