package gui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Window is a program's top-level window.
type Window struct {
	// App is the program's own name for itself, such as "chromium".
	App     string `json:"app"`
	Title   string `json:"title"`
	Focused bool   `json:"focused"`
}

// listWindows prints "APP: TITLE" for each window, an empty line, and the same
// for the focused one.
const listWindows = `wlrctl toplevel list && echo && { wlrctl toplevel list state:active || :; }`

// Windows lists the windows, minimized ones too.
func (d *Desktop) Windows(ctx context.Context) ([]Window, error) {
	windows, err := d.windows(ctx)
	for i, w := range windows {
		windows[i] = w.printable()
	}
	return windows, failed("list the windows", err)
}

func (w Window) printable() Window { return Window{oneLine(w.App), oneLine(w.Title), w.Focused} }

func (d *Desktop) windows(ctx context.Context) ([]Window, error) {
	listing, err := d.run(ctx, "", "sh", "-c", listWindows)
	if err != nil {
		return nil, err
	}
	all, focused, _ := strings.Cut("\n"+listing, "\n\n")
	windows := []Window{}
	for line := range strings.Lines(all + "\n") {
		if app, title, ok := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); ok {
			windows = append(windows, Window{app, title, line == focused})
			if line == focused {
				focused = "" // its namesakes are not
			}
		}
	}
	return windows, nil
}

// Focus raises a window, gives it the keyboard and returns it. The name is the
// window's title or app, or else a part of either, in any case. It is an error
// if that fits windows that differ.
func (d *Desktop) Focus(ctx context.Context, name string) (Window, error) {
	action := fmt.Sprintf("focus %q", name)
	windows, err := d.windows(ctx)
	if err != nil {
		return Window{}, failed(action, err)
	}
	window, err := choose(windows, name)
	if err != nil {
		return Window{}, failed(action, err)
	}
	_, err = d.run(ctx, "", "wlrctl", "toplevel", "focus", "app_id:"+window.App, "title:"+window.Title)
	window.Focused = err == nil
	return window.printable(), failed(action, err)
}

func choose(windows []Window, name string) (Window, error) {
	if name == "" {
		return Window{}, errors.New("the name is empty")
	}
	if len(windows) == 0 {
		return Window{}, errors.New("no window is open")
	}
	within := func(text, part string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(part)) }
	for _, fits := range []func(Window) bool{
		func(w Window) bool { return w.Title == name },
		func(w Window) bool { return strings.EqualFold(w.Title, name) || strings.EqualFold(w.App, name) },
		func(w Window) bool { return within(w.Title, name) || within(w.App, name) },
	} {
		found := slices.DeleteFunc(slices.Clone(windows), func(w Window) bool { return !fits(w.printable()) })
		if slices.ContainsFunc(found, func(w Window) bool { return w.App != found[0].App || w.Title != found[0].Title }) {
			return Window{}, fmt.Errorf("several windows have that name: %s", titles(found))
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return Window{}, fmt.Errorf("no window has that name; there are %s", titles(windows))
}

func titles(windows []Window) string {
	const most = 20
	var quoted []string
	for _, w := range windows[:min(len(windows), most)] {
		quoted = append(quoted, fmt.Sprintf("%.100q", w.Title))
	}
	return strings.Join(quoted, ", ")
}
