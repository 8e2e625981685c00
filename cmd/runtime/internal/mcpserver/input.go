package mcpserver

import (
	"context"
	"image"

	"github.com/hatchery/hatchery/gui"
)

type moveArgs struct {
	target
	point
}

type clickArgs struct {
	moveArgs
	Button gui.Button `json:"button,omitempty" jsonschema:"left (the default), middle or right"`
	Count  int        `json:"count,omitempty" jsonschema:"2 for a double click, 3 for a triple"`
}

type dragArgs struct {
	target
	From point `json:"from"`
	To   point `json:"to"`
}

type scrollArgs struct {
	moveArgs
	Down  int `json:"down,omitempty" jsonschema:"steps of the wheel; negative goes up"`
	Right int `json:"right,omitempty" jsonschema:"negative goes left"`
}

type textArgs struct {
	target
	Text string `json:"text"`
}

type keyArgs struct {
	target
	Keys []string `json:"keys" jsonschema:"combinations such as ctrl+l, enter, alt+f4 or pagedown"`
}

func (s *server) addInput() {
	addOnDesktop(s, changing("desktop_move", "Move the pointer, as for hovering."),
		func(ctx context.Context, d *gui.Desktop, in moveArgs) (result, error) {
			return done(d.Move(ctx, image.Point(in.point)))
		})
	addOnDesktop(s, changing("desktop_click", "Click at a point of the screen."),
		func(ctx context.Context, d *gui.Desktop, in clickArgs) (result, error) {
			return done(d.Click(ctx, image.Point(in.point), gui.ClickOptions{Button: in.Button, Count: in.Count}))
		})
	addOnDesktop(s, changing("desktop_drag", "Hold the left button down from one point to another."),
		func(ctx context.Context, d *gui.Desktop, in dragArgs) (result, error) {
			return done(d.Drag(ctx, image.Point(in.From), image.Point(in.To)))
		})
	addOnDesktop(s, changing("desktop_scroll", "Turn the wheel over a point of the screen."),
		func(ctx context.Context, d *gui.Desktop, in scrollArgs) (result, error) {
			return done(d.Scroll(ctx, image.Point(in.point), in.Right, in.Down))
		})
	addOnDesktop(s, changing("desktop_type", "Type any Unicode text into the focused window; a newline is Enter. "+
		"To run a command, prefer exec to typing into a terminal."),
		func(ctx context.Context, d *gui.Desktop, in textArgs) (result, error) {
			return done(d.Type(ctx, in.Text))
		})
	addOnDesktop(s, changing("desktop_key", "Press key combinations, one after the other."),
		func(ctx context.Context, d *gui.Desktop, in keyArgs) (result, error) {
			return done(d.Press(ctx, in.Keys...))
		})
}
