package gui

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"time"

	"golang.org/x/image/draw"

	"github.com/hatchery/hatchery/gui/internal/rfb"
)

// ScreenshotOptions are the arguments of [Desktop.Screenshot].
type ScreenshotOptions struct {
	// Region is the part of the screen to take. The zero value is all of it.
	Region image.Rectangle
	// Scale multiplies the picture's size, by up to 8. Zero means 1.
	Scale float64
}

const maxScale = 8

// Screenshot returns a picture of the screen, whose bounds begin at 0,0.
func (d *Desktop) Screenshot(ctx context.Context, options ScreenshotOptions) (*image.RGBA, error) {
	picture, err := d.screenshot(ctx, options)
	return picture, failed("take a screenshot", err)
}

func (d *Desktop) screenshot(ctx context.Context, options ScreenshotOptions) (*image.RGBA, error) {
	scale := cmp.Or(options.Scale, 1)
	if valid := scale > 0 && scale <= maxScale; !valid {
		return nil, fmt.Errorf("the scale %v is not above 0 and at most %d", scale, maxScale)
	}
	picture, err := d.capture(ctx, options.Region)
	if err != nil {
		return nil, err
	}
	picture.Rect = picture.Rect.Sub(picture.Rect.Min)
	if scale == 1 {
		return picture, nil
	}
	scaled := func(length int) int { return max(1, int(math.Round(float64(length)*scale))) }
	width, height := scaled(picture.Rect.Dx()), scaled(picture.Rect.Dy())
	if width*height > rfb.MaxPixels {
		return nil, fmt.Errorf("a picture of %dx%d is too large", width, height)
	}
	resized := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.CatmullRom.Scale(resized, resized.Rect, picture, picture.Rect, draw.Src, nil)
	return resized, nil
}

func (d *Desktop) capture(ctx context.Context, region image.Rectangle) (picture *image.RGBA, err error) {
	err = d.withScreen(ctx, func(screen *rfb.Client) error {
		region := cmp.Or(region, screen.Screen())
		name := fmt.Sprintf("the region of %dx%d at %d,%d", region.Dx(), region.Dy(), region.Min.X, region.Min.Y)
		switch {
		case region.Empty():
			return fmt.Errorf("%s is empty", name)
		case !region.In(screen.Screen()):
			return offScreen(name, screen.Screen())
		}
		picture, err = screen.Capture(region)
		return err
	})
	return picture, err
}

// caret is the largest change that does not count as one.
var caret = image.Pt(3, 64)

// WaitStill returns once the screen has not changed for as long as quiet, a
// blinking caret apart. Give ctx a deadline: an animation may never end.
func (d *Desktop) WaitStill(ctx context.Context, quiet time.Duration) error {
	const action, interval = "wait for a still screen", 200 * time.Millisecond
	var reference *image.RGBA
	var since time.Time
	for {
		asked := time.Now()
		picture, err := d.capture(ctx, image.Rectangle{})
		switch {
		case err != nil:
			return failed(action, err)
		case reference == nil || differs(reference, picture):
			reference, since = picture, time.Now()
		case asked.Sub(since) >= quiet:
			return nil
		}
		if err := pause(ctx, min(quiet, interval)); err != nil {
			return failed(action, err)
		}
	}
}

func differs(a, b *image.RGBA) bool {
	if a.Rect != b.Rect {
		return true
	}
	var changed image.Rectangle
	for y := range a.Rect.Dy() {
		if bytes.Equal(a.Pix[y*a.Stride:][:a.Stride], b.Pix[y*b.Stride:][:b.Stride]) {
			continue
		}
		for x := range a.Rect.Dx() {
			if a.RGBAAt(x, y) != b.RGBAAt(x, y) {
				changed = changed.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if changed.Dx() > caret.X || changed.Dy() > caret.Y {
			return true
		}
	}
	return false
}
