package main

import (
	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var flags commandFlags
	cmd := &cobra.Command{
		Use:               "shell [CTX]",
		Short:             "Open a login shell in a running guest",
		Example:           "  runtime shell myproject\n  runtime shell myproject --user root",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			return orNotRun(withGuest(cmd, args, func(guest *sandbox.Guest) error { return flags.run(cmd.Context(), guest, nil) }))
		},
	}
	flags.add(cmd)
	root.AddCommand(cmd)
}
