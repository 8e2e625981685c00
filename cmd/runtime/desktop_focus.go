package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/gui"
)

func init() {
	addDesktopCommand(reporting(&cobra.Command{
		Use:     "windows [CTX]",
		Short:   "List the windows; * marks the focused one",
		Example: "  runtime desktop windows myproject --json",
		Args:    cobra.MaximumNArgs(1),
	}), func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		windows, err := desktop.Windows(cmd.Context())
		if err != nil {
			return err
		}
		return report(cmd, windows, func(w io.Writer) {
			fmt.Fprintln(w, " \tAPP\tTITLE")
			for _, window := range windows {
				mark := " "
				if window.Focused {
					mark = "*"
				}
				fmt.Fprintf(w, "%s\t%s\t%s\n", mark, window.App, window.Title)
			}
		})
	})

	addDesktopCommand(&cobra.Command{
		Use:     "focus CTX NAME",
		Short:   "Raise a window by its title or app, or a part of either",
		Example: "  runtime desktop focus myproject chromium",
		Args:    cobra.ExactArgs(2),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, rest []string) error {
		_, err := desktop.Focus(cmd.Context(), rest[0])
		return err
	})
}
