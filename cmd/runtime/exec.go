package main

import (
	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var flags commandFlags
	var steps []string
	cmd := reporting(&cobra.Command{
		Use:   "exec [CTX] -- CMD...",
		Short: "Run a command in a running guest",
		Long: `Run a command in a running guest, with this terminal or these streams.

The command's status is the exit status. 125 means that it could not be run or
that the guest died, and 124 that it timed out.

With --step, run shell commands one after the other, stop at the first that
fails, and report each. With --json, the report holds their output.`,
		Example: `  runtime exec myproject -- npm test
  runtime exec myproject --user root -- apt-get update
  runtime exec myproject --step 'npm ci' --step 'npm test' --json`,
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			name, command, err := splitAtDash(cmd, args)
			switch {
			case err != nil:
				return err
			case (len(command) == 0) == (len(steps) == 0):
				return cli.Usagef("give either a command after --, or --step")
			case len(steps) == 0 && wantsJSON(cmd):
				return cli.Usagef("--json goes with --step")
			}
			return orNotRun(withGuest(cmd, name, func(guest *sandbox.Guest) error {
				if len(steps) > 0 {
					return runSteps(cmd, guest, flags, steps)
				}
				return flags.run(cmd.Context(), guest, command)
			}))
		},
	})
	flags.add(cmd)
	cmd.Flags().StringArrayVar(&steps, "step", nil, "run this shell `COMMAND` as one of a sequence (repeatable)")
	root.AddCommand(cmd)
}
