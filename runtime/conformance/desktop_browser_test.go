package conformance

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/gui"
)

// TestDesktopBrowser has the cases that need Chromium, which is slow to start.
// That the form shows at all proves that Chromium trusts the context's CA.
func TestDesktopBrowser(t *testing.T) {
	d := sharedDesktop(t)
	writeFile(t, filepath.Join(d.dir, "form.py"), readFile(t, "testdata/desktop_form.py"))
	d.sh(t, `python3 form.py >/tmp/form.log 2>&1 &`)
	awaitFile(t, filepath.Join(d.dir, "listening"))
	pid := d.sh(t, `chromium https://localhost:8443 >/tmp/chromium.log 2>&1 & echo $!`)
	t.Cleanup(func() { check(t, d.endProcess(pid)) })
	d.awaitWindow(t, "Guest book - Chromium")
	field := d.find(t, color.RGBA{0xff, 0xf8, 0xdc, 0xff})

	t.Run("form", func(t *testing.T) {
		check(t, d.desktop.Click(bounded(t), middle(field), gui.ClickOptions{}))
		for _, text := range []string{
			"Zoë €5 ж 日本 😀",
			// More different characters than one keymap has keys for.
			"😀🎉 абвгдеёжзийклмнопрстуфхцчшщъыьэюя مرحبا ~!@#$%^&*()_+{}|:\"<>?`-=[]\\;',./ AZaz09 e\u0301 𝒳",
		} {
			check(t, d.desktop.Type(bounded(t), text))
			check(t, d.desktop.Press(bounded(t), "enter"))
			equal(t, "what the server received", awaitFile(t, filepath.Join(d.dir, "submitted")), text)
			check(t, d.desktop.Press(bounded(t), "ctrl+a"))
		}
	})

	t.Run("clipboard", func(t *testing.T) {
		check(t, d.desktop.SetClipboard(bounded(t), "pasted 😀"))
		check(t, d.desktop.Press(bounded(t), "ctrl+a", "ctrl+v", "A", "shift+1", "enter"))
		equal(t, "what the server received", awaitFile(t, filepath.Join(d.dir, "submitted")), "pasted 😀A!")
		check(t, d.desktop.Press(bounded(t), "ctrl+a", "ctrl+c"))
		patiently(t, "the field is copied", func() bool { return must(d.desktop.Clipboard(bounded(t)))(t) == "pasted 😀A!" })
	})

	t.Run("pointer", func(t *testing.T) {
		events := filepath.Join(d.dir, "events")
		// after returns what the page reports, up to the line that begins with last.
		after := func(err error, last string) (lines string) {
			check(t, err)
			eventually(t, "the page sees "+last, func() bool {
				content, _ := os.ReadFile(events) // it may not be there yet
				lines = string(content)
				return strings.Contains(lines, last) && strings.HasSuffix(lines, "\n")
			})
			check(t, os.Remove(events))
			return lines
		}
		ctx, at := bounded(t), image.Pt(900, 500)
		after(d.desktop.Click(ctx, at, gui.ClickOptions{Button: gui.Right}), "mouseup 2")

		var from, to image.Point
		drag := after(d.desktop.Drag(ctx, at.Add(image.Pt(20, 20)), at.Add(image.Pt(-80, 70))), "mouseup 0")
		must(fmt.Sscanf(drag, "mousedown 0 %d,%d\nmouseup 0 %d,%d", &from.X, &from.Y, &to.X, &to.Y))(t)
		equal(t, "where the drag began", from.X, 920)
		equal(t, "the way dragged", to.Sub(from), image.Pt(-100, 50))

		after(d.desktop.Click(ctx, at, gui.ClickOptions{Count: 2}), "dblclick 0 900,")
		equal(t, "scrolling down", after(d.desktop.Scroll(ctx, at, 0, 1), "wheel"), "wheel 0,1\n")
		equal(t, "scrolling up", after(d.desktop.Scroll(ctx, at, 0, -1), "wheel"), "wheel 0,-1\n")
		equal(t, "scrolling right", after(d.desktop.Scroll(ctx, at, 1, 0), "wheel"), "wheel 1,0\n")
	})

	t.Run("sandbox", func(t *testing.T) {
		// A renderer in the sandbox has a filter, and a PID namespace of its own.
		status := d.sh(t, `cat /proc/$(pgrep -of -- '--type=[r]enderer')/status`)
		contains(t, "a renderer's status", status, "Seccomp:\t2")
		_, rest, _ := strings.Cut(status, "NSpid:")
		if pids, _, _ := strings.Cut(rest, "\n"); len(strings.Fields(pids)) < 2 {
			t.Errorf("a renderer has only the PID %s", pids)
		}
	})
}
