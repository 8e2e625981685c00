package keys

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/hatchery/hatchery/internal/hint"
)

func TestParse(t *testing.T) {
	const ctrl = 0xffe3
	for combination, want := range map[string][]uint32{
		"Return":       {0xff0d},
		"Page_Down":    {0xff56},
		"F12":          {0xffc9},
		"a":            {'a'},
		"A":            {shift, 'A'},
		"Ctrl + L":     {ctrl, 'l'},
		"ctrl+shift+t": {ctrl, shift, 'T'},
		"shift+tab":    {shift, 0xff09},
		"+":            {shift, '+'},
		"ctrl++":       {ctrl, shift, '+'},
		"ctrl+-":       {ctrl, '-'},
	} {
		if got, err := Parse(combination); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %x, %v; want %x", combination, got, err, want)
		}
	}
	for combination, want := range map[string]string{"": "ctrl+shift+t", "ctrl+": "ctrl+shift+t", "ж": "typed", "ctlr+c": "did you mean ctrl", "a\x00": "typed"} {
		if _, err := Parse(combination); !strings.Contains(hint.Of(err), want) {
			t.Errorf("%q: got %v with the hint %q, want %q", combination, err, hint.Of(err), want)
		}
	}
}

// typed plays a run as wtype would, into a program that knows Ctrl+Shift+U.
func typed(t *testing.T, args []string) (text string) {
	var keymap []string
	var chord bool
	numberAt := -1
	for pair := range slices.Chunk(args, 2) {
		flag, name := pair[0], pair[1]
		if flag == "-M" || flag == "-m" {
			chord = flag == "-M"
			continue
		}
		if !slices.Contains(keymap, name) {
			keymap = append(keymap, name)
		}
		if flag == "-p" {
			continue
		}
		// Linux's KEY_1 to KEY_EQUAL, KEY_Q to KEY_RIGHTBRACE, KEY_A to KEY_GRAVE, KEY_BACKSLASH to KEY_SLASH.
		c := slices.Index(keymap, name) + 1
		prints := c >= 2 && c <= 13 || c >= 16 && c <= 27 || c >= 30 && c <= 53 && c != 42
		if own, has := map[string]int{"Tab": 15, "Return": 28, "U0020": 57}[name]; has && c != own || !has && !prints {
			t.Errorf("%s is on the keycode %d", name, c)
		}
		code, _ := strconv.ParseUint(name[1:], 16, 32)
		switch {
		case chord:
			numberAt = len(text)
		case code == ' ' && numberAt >= 0:
			code, _ = strconv.ParseUint(text[numberAt:], 16, 32)
			text, numberAt = text[:numberAt]+string(rune(code)), -1
		case name == "Return":
			text += "\n"
		case name == "Tab":
			text += "\t"
		default:
			text += string(rune(code))
		}
	}
	return text
}

func FuzzTyping(f *testing.F) {
	for _, seed := range []string{"", "Zoë €5 ж 日本 😀", "-k\ta\r\nb", unshifted + shifted + "😀", strings.Repeat("a😀", 200), "\x1b", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		runs, err := Typing(text)
		want := strings.ReplaceAll(text, "\r\n", "\n")
		bad := !utf8.ValidString(text) || strings.ContainsFunc(want, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
		if bad != (err != nil) {
			t.Fatalf("%q: %v", text, err)
		}
		got := ""
		for _, run := range runs {
			got += typed(t, run)
		}
		if !bad && got != want {
			t.Errorf("typed %q, want %q", got, want)
		}
	})
}
