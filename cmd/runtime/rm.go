package main

import (
	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var options sandbox.RemoveOptions
	cmd := &cobra.Command{
		Use:               "rm CTX",
		Short:             "Stop a guest, and delete its provisioned layer and logs",
		Long:              "Stop a guest, and delete its provisioned layer and logs. The project's directory is never touched.",
		Example:           "  runtime rm myproject\n  runtime rm myproject --volumes",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			context, err := openContext(args)
			if err != nil {
				return err
			}
			if err := context.Remove(cmd.Context(), options); err != nil {
				return err
			}
			kept, err := context.Volumes()
			for _, volume := range kept {
				notef(cmd, "kept the volume of %s; --volumes deletes it", volume.Path)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Volumes, "volumes", false, "delete its persistent paths too")
	root.AddCommand(cmd)
}
