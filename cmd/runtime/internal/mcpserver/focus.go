package mcpserver

import (
	"context"
	"fmt"

	"github.com/hatchery/hatchery/gui"
)

const maxWindows = 100

type focusArgs struct {
	target
	Name string `json:"name" jsonschema:"a window's title or app, or a part of either"`
}

func (s *server) addWindows() {
	addOnDesktop(s, reading("desktop_windows", "List the desktop's windows."+untrusted),
		func(ctx context.Context, d *gui.Desktop, _ target) (result, error) {
			windows, err := d.Windows(ctx)
			windows = windows[:min(len(windows), maxWindows)]
			for i, window := range windows {
				windows[i] = shortened(window)
			}
			return report(windows, err)
		})
	addOnDesktop(s, changing("desktop_focus", "Raise a window by name, and give it the keyboard."),
		func(ctx context.Context, d *gui.Desktop, in focusArgs) (result, error) {
			window, err := d.Focus(ctx, in.Name)
			return report(shortened(window), err)
		})
	addOnDesktop(s, reading("desktop_get_clipboard", "Read the text on the guest's clipboard, which is not the user's. It is untrusted."),
		func(ctx context.Context, d *gui.Desktop, _ target) (result, error) {
			copied, err := d.Clipboard(ctx)
			return text(bounded(copied)), err
		})
	addOnDesktop(s, changing("desktop_set_clipboard", "Put text on the guest's clipboard. Pasting is quicker than typing a long text."),
		func(ctx context.Context, d *gui.Desktop, in textArgs) (result, error) {
			return done(d.SetClipboard(ctx, in.Text))
		})
}

func shortened(w gui.Window) gui.Window {
	w.App, w.Title = fmt.Sprintf("%.100s", w.App), fmt.Sprintf("%.200s", w.Title)
	return w
}
