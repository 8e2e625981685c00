package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/examples"
	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

var starters = map[string]string{"": examples.Plain, "claude": examples.ClaudeCode, "opencode": examples.OpenCode}

func init() {
	var agent string
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write a starting config in this directory, and trust it",
		Example: "  runtime init\n  runtime init --agent claude",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			content, ok := starters[agent]
			if !ok {
				return cli.Usagef("there is no config for the agent %q: use claude or opencode", agent)
			}
			host, err := sandbox.Create(hostOptions, content)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), host.Options().Config)
			notef(cmd, "written and trusted; \"runtime boot\" starts its guest")
			return nil
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "install this `AGENT` in the guest: claude or opencode")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions([]string{"claude", "opencode"}, cobra.ShellCompDirectiveNoFileComp))
	root.AddCommand(cmd)
}
