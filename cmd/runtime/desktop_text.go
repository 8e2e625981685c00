package main

import (
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hatchery/hatchery/gui"
)

func init() {
	addDesktopCommand(&cobra.Command{
		Use:   "type CTX TEXT",
		Short: "Type text into the focused window",
		Long: `Type text into the focused window, exactly and in any script.

A line end is Enter, and a tab is Tab. A TEXT of - is read from standard input.`,
		Example: "  runtime desktop type myproject 'Zoë €5 日本'\n  runtime desktop type myproject - < letter.txt",
		Args:    cobra.ExactArgs(2),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, rest []string) error {
		text, err := textOrInput(cmd, rest[0])
		if err != nil {
			return err
		}
		return desktop.Type(cmd.Context(), text)
	})

	addDesktopCommand(&cobra.Command{
		Use:   "key CTX KEYS...",
		Short: "Press key combinations, one after the other",
		Long: `Press key combinations, one after the other.

A combination joins keys with +. A key is a character of a US keyboard, or one
of: ctrl alt shift super enter tab space escape backspace delete insert home end
pageup pagedown up down left right menu print pause capslock f1 to f12.`,
		Example: "  runtime desktop key myproject ctrl+l\n  runtime desktop key myproject tab tab enter",
		Args:    cobra.MinimumNArgs(2),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, rest []string) error {
		return desktop.Press(cmd.Context(), rest...)
	})

	addDesktopCommand(reporting(&cobra.Command{
		Use:   "clipboard CTX [TEXT]",
		Short: "Print the guest's clipboard, or set it",
		Long: `Print the guest's clipboard, or set it to TEXT.

A TEXT of - is read from standard input. The host's clipboard is never shared.`,
		Example: "  runtime desktop clipboard myproject\n  runtime desktop clipboard myproject 'some text'",
		Args:    cobra.RangeArgs(1, 2),
	}), func(cmd *cobra.Command, desktop *gui.Desktop, rest []string) error {
		if len(rest) == 0 {
			return printClipboard(cmd, desktop)
		}
		text, err := textOrInput(cmd, rest[0])
		if err != nil {
			return err
		}
		return desktop.SetClipboard(cmd.Context(), text)
	})
}

func printClipboard(cmd *cobra.Command, desktop *gui.Desktop) error {
	text, err := desktop.Clipboard(cmd.Context())
	switch {
	case err != nil:
		return err
	case wantsJSON(cmd):
		return report(cmd, struct {
			Text string `json:"text"`
		}{text}, nil)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), text)
	return err
}

// textOrInput returns an argument, or standard input for "-".
func textOrInput(cmd *cobra.Command, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	// The limit is above any text that the desktop takes.
	input := io.LimitReader(cmd.InOrStdin(), 8<<20)
	text, err := io.ReadAll(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}
