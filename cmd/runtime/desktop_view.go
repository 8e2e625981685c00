package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/gui"
)

func init() {
	var options gui.ViewOptions
	cmd := addDesktopCommand(&cobra.Command{
		Use:   "view [CTX]",
		Short: "Show the live desktop in a browser",
		Long: `Show the live desktop in a browser on this host, until interrupted.

It prints the address to open. That holds a secret: whoever has it can watch,
and with --control can also use the keyboard and the pointer.`,
		Example: "  runtime desktop view myproject\n  runtime desktop view myproject --control --port 6080",
		Args:    cobra.MaximumNArgs(1),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		url, err := desktop.View(cmd.Context(), options)
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), url)
		notef(cmd, "Open that address in a browser. Ctrl+C ends the view.")
		<-cmd.Context().Done()
		return nil
	})
	cmd.Flags().BoolVar(&options.Control, "control", false, "let the browser's keyboard and pointer through")
	cmd.Flags().Uint16Var(&options.Port, "port", 0, "listen on this `PORT` of the host's loopback (default: a free one)")
}
