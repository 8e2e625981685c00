package rfb

import (
	"bytes"
	"image"
	"image/color"
	"io"
	"strings"
	"testing"
)

// A peer says what it was given to say, and keeps what it is told.
type peer struct {
	io.Reader
	heard bytes.Buffer
}

func (p *peer) Write(data []byte) (int, error) { return p.heard.Write(data) }

func saying(text string) *peer { return &peer{Reader: strings.NewReader(text)} }

const welcome = "RFB 003.008\n\x02\x13\x01\x00\x00\x00\x00"

// small is the greeting of a server with a screen of 3x2.
var small = welcome + "\x00\x03\x00\x02" + strings.Repeat("\x00", 16) + "\x00\x00\x00\x02hi"

// rectangle is an update in which each pixel's blue is its x, and its red its y.
func rectangle(x, y, width, height byte) string {
	message := []byte{0, 0, 0, 1, 0, x, 0, y, 0, width, 0, height, 0, 0, 0, 0}
	for row := range height {
		for column := range width {
			message = append(message, x+column, 7, y+row, 0)
		}
	}
	return string(message)
}

func captureFrom(server string, region image.Rectangle) (*image.RGBA, error) {
	client, err := Connect(saying(server))
	if err != nil {
		return nil, err
	}
	return client.Capture(region)
}

func TestCapture(t *testing.T) {
	region := image.Rect(1, 0, 3, 2)
	for summary, updates := range map[string]string{
		"what was asked for":           rectangle(1, 0, 2, 2),
		"more than that":               rectangle(0, 0, 3, 2),
		"in parts that overlap":        rectangle(0, 0, 1, 2) + rectangle(1, 0, 2, 1) + rectangle(1, 0, 2, 1) + rectangle(0, 1, 3, 1),
		"after a bell and a clipboard": "\x02\x03\x00\x00\x00\x00\x00\x00\x02hi" + rectangle(1, 0, 2, 2),
	} {
		picture, err := captureFrom(small+updates, region)
		if err != nil {
			t.Fatalf("%s: %v", summary, err)
		}
		for _, at := range []image.Point{{1, 0}, {2, 0}, {1, 1}, {2, 1}} {
			if got, want := picture.RGBAAt(at.X, at.Y), (color.RGBA{byte(at.Y), 7, byte(at.X), 255}); got != want {
				t.Errorf("%s: the pixel %v is %v, want %v", summary, at, got, want)
			}
		}
	}
}

var badServers = []struct{ says, want string }{
	{"SSH-2.0-OpenSSH\n", "does not speak RFB"},
	{"RFB 003.008\n\x01\x02", "wants a password"},
	{"RFB 003.008\n\x01\x01\x00\x00\x00\x01", "refuses"},
	{welcome + "\xff\xff\xff\xff" + strings.Repeat("\x00", 20), "a screen of 65535x65535"},
	{welcome + "\x20\x00\x20\x00" + strings.Repeat("\x00", 20), "a screen of 8192x8192"},
	{welcome + strings.Repeat("\x00", 24), "a screen of 0x0"},
	{small + "\x03\x00\x00\x00\xff\xff\xff\xff", "too long"},
	{small + "\x63", "unknown type 99"},
	{small + rectangle(2, 0, 2, 1), "off the screen"},
	{small + rectangle(0, 0, 1, 1)[:15] + "\x07", "encoding 7"},
	{small + rectangle(0, 0, 3, 2)[:30], "unexpected EOF"},
	{small + strings.Repeat(rectangle(0, 0, 3, 1), 9), "far more"},
	{small + strings.Repeat("\x02", maxMessages), "does not send the picture"},
}

func TestBadServer(t *testing.T) {
	for _, server := range badServers {
		if _, err := captureFrom(server.says, image.Rect(0, 0, 3, 2)); err == nil || !strings.Contains(err.Error(), server.want) {
			t.Errorf("got %v, want an error with %q", err, server.want)
		}
	}
}

func FuzzServer(f *testing.F) {
	f.Add(small + rectangle(0, 0, 3, 2))
	for _, server := range badServers {
		f.Add(server.says)
	}
	f.Fuzz(func(t *testing.T, says string) {
		client, err := Connect(saying(says))
		if err != nil {
			return
		}
		if picture, err := client.Capture(client.Screen().Intersect(image.Rect(0, 0, 4, 4))); err == nil && !picture.Opaque() {
			t.Error("a picture has pixels that were never sent")
		}
	})
}
