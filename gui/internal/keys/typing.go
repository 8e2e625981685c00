package keys

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wtype makes a keymap of the keysyms in its arguments, giving them the
// keycodes 1, 2, 3 and so on. Chromium looks at the keycode too, and takes the
// fourteenth for Backspace whatever its keysym. So each run of wtype first
// releases keys that are not down, only to lay its keymap out like a PC's
// keyboard, whose keycodes from 1 on are drawn here. A "p" prints something and
// takes one of the text's keysyms, and a "-" stays unused.
const keyboard = "-pppppppppppp-" + "Tpppppppppppp" + "R-pppppppppppp" + "-ppppppppppp---S"

// placed holds the keysyms that have a key of their own on the keyboard.
var placed = map[rune]string{'T': "Tab", 'R': "Return", 'S': "U0020"}

// maxStrokes keeps a command line well within a request's limit.
const maxStrokes = 512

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
		if len(strokes)+len(next) > maxStrokes || len(printing(slices.Concat(strokes, next))) > strings.Count(keyboard, "p") {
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

// printing returns the keysyms that need a printing key, each once.
func printing(strokes []stroke) (keysyms []string) {
	own := slices.Collect(maps.Values(placed))
	for _, s := range strokes {
		if !slices.Contains(keysyms, s.keysym) && !slices.Contains(own, s.keysym) {
			keysyms = append(keysyms, s.keysym)
		}
	}
	return keysyms
}

func arguments(strokes []stroke) (args []string) {
	waiting := printing(strokes)
	for i, key := range keyboard {
		keysym := cmp.Or(placed[key], fmt.Sprintf("UF%04X", i)) // a filler, from a private plane
		if key == 'p' && len(waiting) > 0 {
			keysym, waiting = waiting[0], waiting[1:]
		}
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
