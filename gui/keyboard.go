package gui

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/hatchery/hatchery/gui/internal/keys"
	"github.com/hatchery/hatchery/gui/internal/rfb"
	"github.com/hatchery/hatchery/internal/hint"
)

const maxTyped = 20_000

// Press presses and releases each combination in turn, such as "ctrl+l" or
// "enter". If any of them names an unknown key, none is pressed.
func (d *Desktop) Press(ctx context.Context, combinations ...string) error {
	chords := make([][]uint32, len(combinations))
	for i, combination := range combinations {
		var err error
		if chords[i], err = keys.Parse(combination); err != nil {
			return fmt.Errorf("cannot press %q: %w", combination, err)
		}
	}
	return failed("press keys", d.withScreen(ctx, func(screen *rfb.Client) error {
		for _, chord := range chords {
			if err := press(screen, chord); err != nil {
				return err
			}
		}
		return screen.Sync()
	}))
}

func press(screen *rfb.Client, chord []uint32) error {
	for _, keysym := range chord {
		if err := screen.Key(keysym, true); err != nil {
			return err
		}
	}
	for _, keysym := range slices.Backward(chord) {
		if err := screen.Key(keysym, false); err != nil {
			return err
		}
	}
	return nil
}

// Type types up to 20,000 characters of any script into the focused window. A
// line end is Enter and a tab is Tab; other control characters are refused.
// The clipboard is left alone.
func (d *Desktop) Type(ctx context.Context, text string) error {
	if utf8.RuneCountInString(text) > maxTyped {
		return hint.Wrap(fmt.Errorf("cannot type more than %d characters", maxTyped), "set the clipboard, and paste it")
	}
	runs, err := keys.Typing(text)
	if err != nil {
		return failed("type", err)
	}
	// Keys sent over RFB would lose every character that a US keyboard lacks.
	return failed("type", d.inTurn(ctx, func() error {
		for _, args := range runs {
			if _, err := d.run(ctx, "", append([]string{"wtype"}, args...)...); err != nil {
				return err
			}
		}
		return nil
	}))
}
