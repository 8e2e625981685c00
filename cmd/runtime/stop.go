package main

import "github.com/spf13/cobra"

func init() {
	var force bool
	cmd := &cobra.Command{
		Use:               "stop [CTX]",
		Short:             "Flush a guest's disks and power it off",
		Example:           "  runtime stop myproject",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			context, err := openContext(args)
			switch {
			case err != nil:
				return err
			case force:
				return context.Kill(cmd.Context())
			}
			return context.Stop(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "power it off at once, losing what it has not synced")
	root.AddCommand(cmd)
}
