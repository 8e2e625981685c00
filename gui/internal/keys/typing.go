package keys

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wtype makes a keymap of the keysyms in its arguments, giving them the
// keycodes 1, 2, 3 and so on. Chromium looks at the keycode too, and takes the
// fourteenth for Backspace whatever its keysym. So each run of wtype first
// releases keys that are not down, only to lay out its keymap: the text's
// keysyms on the keycodes of a PC's printing keys, and fillers on these.
var controlKeycodes = []int{1, 14, 15, 28, 29, 42}

const (
	printingKeys = 47
	// maxStrokes keeps a command line well within a request's limit.
	maxStrokes = 512
)

// A stroke is a keysym's name, and whether Ctrl and Shift go with it.
type stroke struct {
	keysym  string
	chorded bool
}

// Typing returns the arguments of the runs of wtype that type text.
func Typing(text string) (runs [][]string, err error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not UTF-8")
	}
	var strokes []stroke
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return nil, fmt.Errorf("the text holds the control character %U", r)
		}
		next := strokesOf(r)
		if len(strokes)+len(next) > maxStrokes || len(keysymsOf(slices.Concat(strokes, next))) > printingKeys {
			runs, strokes = append(runs, arguments(strokes)), nil
		}
		strokes = append(strokes, next...)
	}
	if len(strokes) > 0 {
		runs = append(runs, arguments(strokes))
	}
	return runs, nil
}

func strokesOf(r rune) []stroke {
	switch {
	case r == '\n':
		return []stroke{{keysym: "Return"}}
	case r == '\t':
		return []stroke{{keysym: "Tab"}}
	case r <= 0xffff:
		return []stroke{{keysym: fmt.Sprintf("U%04X", r)}}
	}
	// Chromium keeps 16 bits of a key's character. Like GTK and the terminal,
	// it takes any as Ctrl+Shift+U, the number in hexadecimal, and a space.
	strokes := []stroke{{keysym: "U0075", chorded: true}}
	for _, digit := range fmt.Sprintf("%x ", r) {
		strokes = append(strokes, strokesOf(digit)...)
	}
	return strokes
}

func keysymsOf(strokes []stroke) (keysyms []string) {
	for _, s := range strokes {
		if !slices.Contains(keysyms, s.keysym) {
			keysyms = append(keysyms, s.keysym)
		}
	}
	return keysyms
}

func arguments(strokes []stroke) (args []string) {
	keymap := keysymsOf(strokes)
	for i, keycode := range controlKeycodes {
		if keycode <= len(keymap) {
			keymap = slices.Insert(keymap, keycode-1, fmt.Sprint("F", 30+i))
		}
	}
	for _, keysym := range keymap {
		args = append(args, "-p", keysym)
	}
	for _, s := range strokes {
		if s.chorded {
			args = append(args, "-M", "ctrl", "-M", "shift", "-k", s.keysym, "-m", "shift", "-m", "ctrl")
		} else {
			args = append(args, "-k", s.keysym)
		}
	}
	return args
}
