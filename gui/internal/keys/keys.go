// Package keys turns what a user calls keys into X11 keysyms. [Parse] reads a
// combination, and [Typing] plans the typing of a text.
package keys

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/suggest"
)

const (
	shift = 0xffe1
	tab   = 0xff09
	enter = 0xff0d
	f1    = 0xffbe
)

// named holds each key under the names that xdotool, browsers and keyboards give it.
var named = func() map[string]uint32 {
	names := map[string]uint32{}
	for keysym, all := range map[uint32]string{
		shift: "shift", 0xffe3: "ctrl control", 0xffe9: "alt option", 0xffeb: "super meta win cmd",
		enter: "enter return", tab: "tab", 0xff1b: "escape esc", 0xff08: "backspace",
		0xffff: "delete del", 0xff63: "insert", 0xff50: "home", 0xff57: "end",
		0xff55: "pageup pgup prior", 0xff56: "pagedown pgdn next",
		0xff51: "left arrowleft", 0xff52: "up arrowup", 0xff53: "right arrowright", 0xff54: "down arrowdown",
		0xff67: "menu", 0xff61: "print printscreen", 0xff13: "pause", 0xffe5: "capslock",
		' ': "space", '+': "plus", '-': "minus", '=': "equal", ',': "comma", '.': "period", '/': "slash",
		'\\': "backslash", ';': "semicolon", '\'': "apostrophe", '`': "grave", '[': "bracketleft", ']': "bracketright",
	} {
		for name := range strings.FieldsSeq(all) {
			names[name] = keysym
		}
	}
	for i := range uint32(12) {
		names[fmt.Sprint("f", i+1)] = f1 + i
	}
	return names
}()

// The characters of a US keyboard's keys, without Shift and with it.
const (
	unshifted = "`1234567890-=[]\\;',./abcdefghijklmnopqrstuvwxyz"
	shifted   = "~!@#$%^&*()_+{}|:\"<>?ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// Parse returns the keys of a combination such as "ctrl+shift+t", in the order
// in which they go down. Case does not matter, except in a letter by itself.
func Parse(combination string) (keysyms []uint32, err error) {
	names := strings.Split(combination, "+")
	if n := len(names); n >= 2 && names[n-1] == "" && names[n-2] == "" {
		names = append(names[:n-2], "+")
	}
	for _, name := range names {
		if len(names) > 1 {
			name = strings.ToLower(strings.TrimSpace(name))
		}
		keysym, err := lookUp(name)
		if err != nil {
			return nil, err
		}
		// The server lifts or presses Shift to suit the keysym, so the two must agree.
		held := slices.Contains(keysyms, shift)
		if i := strings.IndexRune(unshifted, rune(keysym)); held && i >= 0 {
			keysym = uint32(shifted[i])
		} else if !held && strings.ContainsRune(shifted, rune(keysym)) {
			keysyms = append(keysyms, shift)
		}
		keysyms = append(keysyms, keysym)
	}
	return keysyms, nil
}

func lookUp(name string) (uint32, error) {
	if len(name) == 1 && name[0] >= ' ' && name[0] <= '~' {
		return uint32(name[0]), nil
	}
	plain := strings.ReplaceAll(strings.ToLower(name), "_", "")
	if keysym, ok := named[plain]; ok {
		return keysym, nil
	}
	err := fmt.Errorf("there is no key %q", name)
	if near := suggest.Near(plain, slices.Sorted(maps.Keys(named))); len(plain) > 2 && len(near) > 0 {
		return 0, hint.Wrap(err, "did you mean %s?", strings.Join(near, " or "))
	}
	return 0, hint.Wrap(err, "name keys as in ctrl+shift+t, enter or f5; text is typed, not pressed")
}
