package netlog

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
)

// firstFormat is a log as format 1 has it, with a line that a crash cut short.
const firstFormat = `{"format":1,"time":"2026-01-02T03:04:05.006Z","verdict":"allowed","protocol":"tcp","host":"www.test","port":443,"detail":"203.0.113.1"}
{"format":1,"time":"2026-01-02T03:0
{"format":1,"time":"2026-01-02T03:04:05.006Z","verdict":"denied","protocol":"dns","host":"a.test","detail":"\u001b[2J\n","omitted":7}
`

func printed(t *testing.T, log string) string {
	var text strings.Builder
	if err := Print(&text, strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestPrint(t *testing.T) {
	want := strings.ReplaceAll(`@  allowed  tcp   www.test:443  (203.0.113.1)
@  denied   7 more, too fast to list
@  denied   dns   a.test  (�[2J�)
`, "@", time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC).Local().Format(time.DateTime))
	if got := printed(t, firstFormat); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if err := Print(new(strings.Builder), strings.NewReader(`{"format":2,"host":[]}`)); !strings.Contains(fmt.Sprint(err), "format 2") {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestFloodIsBoundedAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		w := NewWriter(&log)
		denied := Event{Verdict: Denied, Protocol: "dns", Host: "secret.test"}
		for port := range uint16(burst + 500) {
			w.Record(Event{Verdict: Allowed, Protocol: "tcp", Host: "www.test", Port: port})
			w.Record(denied)
		}
		time.Sleep(2 * repeatWindow)
		w.Record(denied)
		w.Flush()
		text := printed(t, log.String())
		for part, want := range map[string]int{"www.test": burst, "secret.test": 2, "allowed  500 more": 1} {
			if got := strings.Count(text, part); got != want {
				t.Errorf("%q appears %d times, want %d", part, got, want)
			}
		}
	})
}

func FuzzPrint(f *testing.F) {
	f.Add(firstFormat)
	f.Fuzz(func(t *testing.T, log string) {
		var text strings.Builder
		_ = Print(&text, strings.NewReader(log))
		if strings.ContainsFunc(text.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("a control character is in %q", text.String())
		}
	})
}
