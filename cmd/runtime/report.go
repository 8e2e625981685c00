package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
)

// reporting gives a command the flag that [report] obeys.
func reporting(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	asJSON, _ := cmd.Flags().GetBool("json") // a command without the flag prints text
	return asJSON
}

// report prints result as JSON, or else lets text print it, in columns at its tabs.
func report[T any](cmd *cobra.Command, result T, text func(io.Writer)) error {
	if wantsJSON(cmd) {
		return cli.PrintJSON(cmd, result)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	text(table)
	return table.Flush()
}

// notef prints a line that is not the command's result.
func notef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.ErrOrStderr(), format+"\n", args...)
}

func access(readOnly bool) string {
	if readOnly {
		return "read-only"
	}
	return "writable"
}
