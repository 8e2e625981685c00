package progress

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestBarsOnlyOnATerminalThatWantsThem(t *testing.T) {
	for _, c := range []struct {
		term, noColor string
		bars          bool
	}{{"xterm", "", true}, {"xterm", "1", false}, {"dumb", "", false}} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColor)
		screen, terminal, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		if err := pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 80}); err != nil {
			t.Fatal(err)
		}
		ctx := With(t.Context(), New(terminal))
		step := Start(ctx, "Working", 2)
		step.Add(1)
		var shown []byte
		for b := make([]byte, 256); !strings.Contains(string(shown), "Working"); {
			n, err := screen.Read(b)
			if err != nil {
				t.Fatal(err)
			}
			shown = append(shown, b[:n]...)
		}
		Notef(ctx, "a note")
		step.Done()
		terminal.Close()
		rest, _ := io.ReadAll(screen) // a terminal ends with an error
		screen.Close()
		if text := string(shown) + string(rest); strings.Contains(text, "\x1b") != c.bars || !strings.Contains(text, "a note\r\n") {
			t.Errorf("%+v: the terminal got %q", c, text)
		}
	}
}
