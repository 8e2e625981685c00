package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func TestDesktopFocus(t *testing.T) {
	d := sharedDesktop(t)
	first, second := d.recorder(t, "Notes: Zoë's"), d.recorder(t, "Notes, second")
	contains(t, "an unclear name", d.cli(t, "desktop", "focus", "box", "notes").stderr, "several windows", "Notes, second")

	d.cli(t, "desktop", "focus", "box", "zoë").succeeded(t)
	var windows []gui.Window
	check(t, json.Unmarshal([]byte(d.cli(t, "desktop", "windows", "box", "--json").succeeded(t)), &windows))
	focused := slices.DeleteFunc(windows, func(w gui.Window) bool { return !w.Focused })
	if want := []gui.Window{{App: "foot", Title: "Notes: Zoë's", Focused: true}}; !slices.Equal(focused, want) {
		t.Errorf("the focused windows are %v, want %v", focused, want)
	}
	d.cli(t, "desktop", "type", "box", "Zoë €5 ж 日本 😀\n").succeeded(t)
	equal(t, "the first window's line", first(), "Zoë €5 ж 日本 😀\n")

	// Each command is a new connection, whose first key must count.
	d.cli(t, "desktop", "focus", "box", "second").succeeded(t)
	d.cli(t, "desktop", "key", "box", "x", "y", "backspace", "Z", "enter").succeeded(t)
	equal(t, "the second window's line", second(), "xZ\n")
}

func TestDesktopScreenshot(t *testing.T) {
	d := sharedDesktop(t)
	d.recorder(t, "green")
	window := d.find(t, recorderColour)
	check(t, d.desktop.Move(bounded(t), image.Point{}))
	check(t, d.desktop.WaitStill(bounded(t), time.Second))
	equal(t, "the screen", must(d.desktop.Screenshot(bounded(t), gui.ScreenshotOptions{}))(t).Rect, screen)
	corner := image.Rectangle{window.Max.Sub(image.Pt(30, 20)), window.Max.Add(image.Pt(10, 10))}
	picture := must(d.desktop.Screenshot(bounded(t), gui.ScreenshotOptions{Region: corner}))(t)
	equal(t, "the window within its corner", patchOf(picture, recorderColour), image.Rect(0, 0, 30, 20))

	d.cli(t, "desktop", "screenshot", "box", "--region", "100,50,1000,600", "--scale", "0.5", "--out", "half.png").succeeded(t)
	half := must(png.Decode(bytes.NewReader(must(os.ReadFile(filepath.Join(d.base, "half.png")))(t))))(t)
	equal(t, "the scaled size", half.Bounds(), image.Rect(0, 0, 500, 300))
	if got, want := middle(patchOf(half, recorderColour)), middle(window).Sub(image.Pt(100, 50)).Div(2); !got.Sub(want).In(image.Rect(-3, -3, 4, 4)) {
		t.Errorf("the window's middle is at %v, want %v", got, want)
	}
}

func TestDesktopThatMovesIsNotStill(t *testing.T) {
	d := sharedDesktop(t)
	pid := d.sh(t, `foot --title counter sh -c 'while :; do date +%N; sleep 0.1; done' >/dev/null 2>&1 & echo $!`)
	t.Cleanup(func() { check(t, d.endProcess(pid)) })
	d.awaitWindow(t, "counter")
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	failsWith(t, d.desktop.WaitStill(ctx, 10*time.Second), "deadline exceeded")
}

func TestDesktopClipboard(t *testing.T) {
	d := sharedDesktop(t)
	for _, text := range []string{"-n Zoë 😀\n\tend\n", strings.Repeat("ж", 100_000), ""} {
		check(t, d.desktop.SetClipboard(bounded(t), text))
		equal(t, "the clipboard", d.cli(t, "desktop", "clipboard", "box"), result{stdout: text})
	}
	d.sh(t, `printf x | wl-copy --type image/png 2>/dev/null`)
	equal(t, "a clipboard without text", must(d.desktop.Clipboard(bounded(t)))(t), "")
}

func TestDesktopRefusals(t *testing.T) {
	d := sharedDesktop(t)
	for command, want := range map[string]string{
		"click box 1200 0":                      "the point 1200,0 is off the screen, which is 1200x750",
		"drag box 5 5 5 750":                    "the point 5,750 is off the screen",
		"screenshot box --region 1000,0,201,10": "off the screen",
		"key box ctrl+entr":                     "did you mean enter",
		"focus box nothing":                     `no window has that name; there are "foot"`,
	} {
		r := d.cli(t, append([]string{"desktop"}, strings.Fields(command)...)...)
		equal(t, command, r.status, 1)
		contains(t, command, r.stderr, want)
	}
}

func TestDesktopSession(t *testing.T) {
	d := sharedDesktop(t)
	equal(t, "the session's user", d.sh(t, `ps -o user= -C labwc,wayvnc | sort -u`), "claude")
	equal(t, "the session's ports", d.sh(t, `ss -Hlntup | grep -v 'python3\|chromium' || :`), "")
	equal(t, "scripts without a font", d.sh(t, `for c in 0436 0627 65e5 d55c 1f600; do [ -n "$(fc-list :charset=$c)" ] || echo $c; done`), "")

	// These are the only two of their names in this guest.
	for _, part := range []string{"wayvnc", "labwc"} {
		d.sh(t, `old=$(pidof "$1"); kill -KILL $old; until new=$(pidof "$1") && [ "$new" != "$old" ]; do sleep 0.5; done`, part)
		patiently(t, "the screen is back", func() bool {
			picture, err := d.desktop.Screenshot(bounded(t), gui.ScreenshotOptions{})
			return err == nil && picture.Rect == screen
		})
	}
	d.awaitWindow(t, "foot")
	line := d.recorder(t, "afterwards")
	check(t, d.desktop.Press(bounded(t), "o", "k", "enter"))
	equal(t, "keys after the restart", line(), "ok\n")
	equal(t, "the parts that run", d.sh(t, `ps -o comm= -C labwc,wayvnc,swaybg,yambar | sort | xargs`), "labwc swaybg wayvnc yambar")
}

func TestDesktopMissing(t *testing.T) {
	_, err := shared(t).Desktop()
	failsWith(t, err, "has no desktop")
	contains(t, "the hint", sandbox.Hint(err), "computer_use")

	p := newProject(t, "sandbox: {computer_use: true, base_image: plain-gui.vhdx, network: {mode: none}}")
	check(t, os.Symlink(filepath.Join(testenv.Images(t), "base.vhdx"), filepath.Join(p.base, "plain-gui.vhdx")))
	_, err = p.Boot(bounded(t), sandbox.BootOptions{})
	failsWith(t, err, "the image has no desktop")
	contains(t, "the hint", sandbox.Hint(err), "--gui")
}

// Debian's wayvnc goes blind if the clipboard changes while a client leaves.
func TestDesktopOutlastsClipboardChanges(t *testing.T) {
	d := sharedDesktop(t)
	pid := d.sh(t, `while :; do wl-copy --type text/plain $RANDOM; done >/dev/null 2>&1 & echo $!`)
	for range 15 {
		check(t, d.desktop.Move(bounded(t), image.Point{}))
		check(t, d.desktop.Close())
	}
	check(t, d.endProcess(pid))
	d.recorder(t, "seen")
	d.find(t, recorderColour)
}
