package gui

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"time"

	"github.com/hatchery/hatchery/gui/internal/rfb"
)

// A Button is one of the pointer's.
type Button string

// The buttons.
const (
	Left   Button = "left"
	Middle Button = "middle"
	Right  Button = "right"
)

var buttons = map[Button]rfb.Buttons{Left: rfb.Left, Middle: rfb.Middle, Right: rfb.Right}

const (
	maxClicks = 3
	maxSteps  = 100
	dragSteps = 12
	dragPause = 20 * time.Millisecond
)

// A gesture is what the pointer does, one state after the other.
type gesture []pointerState

type pointerState struct {
	at   image.Point
	down rfb.Buttons
}

func (g gesture) click(button rfb.Buttons, count int) gesture {
	for range count {
		g = append(g, pointerState{g[0].at, button}, g[0])
	}
	return g
}

// Move puts the pointer at a point.
func (d *Desktop) Move(ctx context.Context, to image.Point) error {
	return failed("move the pointer", d.perform(ctx, gesture{{at: to}}, 0))
}

// ClickOptions are the arguments of [Desktop.Click].
type ClickOptions struct {
	// Button is [Left] by default.
	Button Button
	// Count is 2 for a double click and 3 for a triple. Zero means 1.
	Count int
}

// Click clicks at a point.
func (d *Desktop) Click(ctx context.Context, at image.Point, options ClickOptions) error {
	button, known := buttons[cmp.Or(options.Button, Left)]
	switch {
	case !known:
		return fmt.Errorf("cannot click: the button %q is not left, middle or right", options.Button)
	case options.Count < 0 || options.Count > maxClicks:
		return fmt.Errorf("cannot click %d times: the count is 1, 2 or 3", options.Count)
	}
	return failed("click", d.perform(ctx, gesture{{at: at}}.click(button, max(options.Count, 1)), 0))
}

// Drag holds the left button down from one point to another.
func (d *Desktop) Drag(ctx context.Context, from, to image.Point) error {
	g := gesture{{at: from}}
	// A program sees a drag only in a pointer that moves by degrees.
	for step := range dragSteps + 1 {
		g = append(g, pointerState{from.Add(to.Sub(from).Mul(step).Div(dragSteps)), rfb.Left})
	}
	return failed("drag", d.perform(ctx, append(g, pointerState{at: to}), dragPause))
}

// Scroll turns the wheel over a point, by up to 100 steps each way. Negative
// steps go left and up.
func (d *Desktop) Scroll(ctx context.Context, at image.Point, right, down int) error {
	if min(right, down) < -maxSteps || max(right, down) > maxSteps {
		return fmt.Errorf("cannot scroll by more than %d steps at once", maxSteps)
	}
	g := gesture{{at: at}}.click(rfb.WheelDown, down).click(rfb.WheelUp, -down).click(rfb.WheelRight, right).click(rfb.WheelLeft, -right)
	return failed("scroll", d.perform(ctx, g, 0))
}

// perform does nothing unless both ends of the gesture are on the screen.
func (d *Desktop) perform(ctx context.Context, g gesture, between time.Duration) error {
	return d.withScreen(ctx, func(screen *rfb.Client) error {
		for _, end := range []image.Point{g[0].at, g[len(g)-1].at} {
			if !end.In(screen.Screen()) {
				return offScreen(fmt.Sprintf("the point %d,%d", end.X, end.Y), screen.Screen())
			}
		}
		for _, state := range g {
			if err := screen.Pointer(state.at, state.down); err != nil {
				return err
			}
			time.Sleep(between)
		}
		return screen.Sync()
	})
}
