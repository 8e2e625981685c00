package gui

import (
	"context"
	"errors"
	"image"
	"image/draw"
	"io"
	"io/fs"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// printing is a machine whose programs all print it, and whose screen never answers.
type printing string

func (printing) Image() fs.FS { return fstest.MapFS{} }

func (printing) Dial(context.Context, string) (net.Conn, error) {
	conn, _ := net.Pipe()
	return conn, nil
}

func (p printing) Run(_ context.Context, _ []string, _ io.Reader, stdout, _ io.Writer) (int, error) {
	_, err := io.WriteString(stdout, string(p))
	return 0, err
}

func second[T any](_ T, err error) error { return err }

func TestRefusals(t *testing.T) {
	d, ctx := New(printing(strings.Repeat("x", maxText+1))), t.Context()
	for want, err := range map[string]error{
		"not left, middle or right":     d.Click(ctx, image.Point{}, ClickOptions{Button: "back"}),
		"cannot click 4 times":          d.Click(ctx, image.Point{}, ClickOptions{Count: 4}),
		"more than 100 steps":           d.Scroll(ctx, image.Point{}, 0, -101),
		`no key "hyper"`:                d.Press(ctx, "a", "hyper+x"),
		"control character U+001B":      d.Type(ctx, "a\x1b"),
		"more than 20000":               d.Type(ctx, strings.Repeat("a", maxTyped+1)),
		"the scale NaN":                 second(d.Screenshot(ctx, ScreenshotOptions{Scale: math.NaN()})),
		"set the clipboard: it is long": d.SetClipboard(ctx, strings.Repeat("a", maxText+1)),
		"read the clipboard: it is lon": second(d.Clipboard(ctx)),
		"cannot read noVNC":             second(d.View(ctx, ViewOptions{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSilentScreenYieldsToTheContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := New(printing("")).Move(ctx, image.Point{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWindows(t *testing.T) {
	for listing, want := range map[string][]Window{
		"\n":                                    {},
		"foot: a: b\n\n":                        {{"foot", "a: b", false}},
		"foot: x\nfoot: x\n\nfoot: x\n":         {{"foot", "x", true}, {"foot", "x", false}},
		": \x1b[2J\nchromium: \n\nchromium: \n": {{"", "[2J", false}, {"chromium", "", true}},
	} {
		if got, err := New(printing(listing)).Windows(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", listing, got, err, want)
		}
	}
}

func TestFocus(t *testing.T) {
	d := New(printing("foot: log\nfoot: Log in\nfoot: twin\nfoot: twin\nchromium: News\n\n"))
	for name, want := range map[string]string{"log": "log", "LOG IN": "Log in", "chrom": "News", "twin": "twin", "foot": "", "lo": "", "mail": "", "": ""} {
		if got, err := d.Focus(t.Context(), name); got.Title != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %v, %v; want %q", name, got, err, want)
		}
	}
}

func TestOnlyACaretIsNoChange(t *testing.T) {
	screen := image.Rect(0, 0, 100, 100)
	for change, want := range map[image.Rectangle]bool{{}: false, image.Rect(9, 9, 11, 30): false, image.Rect(9, 9, 17, 12): true, image.Rect(9, 0, 10, 100): true} {
		changed := image.NewRGBA(screen)
		draw.Draw(changed, change, image.White, image.Point{}, draw.Src)
		if got := differs(image.NewRGBA(screen), changed); got != want {
			t.Errorf("%v: got %t", change, got)
		}
	}
}
