package main

import (
	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var network, provision, supervisor bool
	cmd := reporting(&cobra.Command{
		Use:               "logs [CTX]",
		Short:             "Show the console of a context's latest boot, or another of its logs",
		Example:           "  runtime logs myproject\n  runtime logs myproject --network",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			context, err := openContext(args)
			if err != nil {
				return err
			}
			options := sandbox.LogOptions{Log: sandbox.ConsoleLog, JSON: wantsJSON(cmd)}
			switch {
			case network:
				options.Log = sandbox.NetworkLog
			case provision:
				options.Log = sandbox.ProvisionLog
			case supervisor:
				options.Log = sandbox.SupervisorLog
			}
			return context.WriteLog(cmd.OutOrStdout(), options)
		},
	})
	cmd.Flags().BoolVar(&network, "network", false, "show what the network policy allowed and denied")
	cmd.Flags().BoolVar(&provision, "provision", false, "show the provision script's output")
	cmd.Flags().BoolVar(&supervisor, "supervisor", false, "show the supervisor's own log")
	cmd.MarkFlagsMutuallyExclusive("network", "provision", "supervisor")
	root.AddCommand(cmd)
}
