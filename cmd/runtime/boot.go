package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var options sandbox.BootOptions
	var flags commandFlags
	cmd := &cobra.Command{
		Use:   "boot [CTX] [-- CMD...]",
		Short: "Start a context's guest, or run one command in it",
		Long: `Start a context's guest in the background, and return when it is ready.

With a command, boot the guest if need be, run the command, and stop a guest
that was started for it. The command's status is the exit status; 125 means that
it could not be run.`,
		Example: `  runtime boot myproject
  runtime boot --restart
  runtime boot --images dist -- python3 -c 'print(6*7)'`,
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			name, command, err := splitAtDash(cmd, args)
			if err != nil {
				return err
			}
			options.Transient, options.Output = len(command) > 0, cmd.ErrOrStderr()
			guest, err := boot(cmd, name, options)
			switch {
			case len(command) == 0 && err != nil:
				return err
			case len(command) == 0:
				return guest.Close()
			case err != nil:
				return orNotRun(err)
			}
			return orNotRun(errors.Join(flags.run(cmd.Context(), guest, command), guest.Close()))
		},
	}
	cmd.Flags().BoolVar(&options.Restart, "restart", false, "stop a running guest first, so that changed settings apply")
	cmd.Flags().BoolVar(&options.Reprovision, "reprovision", false, "run the provision script although its result is cached")
	flags.add(cmd)
	root.AddCommand(cmd)
}

func boot(cmd *cobra.Command, name []string, options sandbox.BootOptions) (*sandbox.Guest, error) {
	context, err := openContext(name)
	if err != nil {
		return nil, err
	}
	guest, err := context.Boot(cmd.Context(), options)
	switch {
	case err != nil:
	case guest.Outdated():
		notef(cmd, "%s is running with settings that have since changed; \"runtime boot %[1]s --restart\" applies them", context.Name())
	case options.Transient:
	case guest.Started():
		notef(cmd, "%s is ready", context.Name())
	default:
		notef(cmd, "%s is already running", context.Name())
	}
	return guest, err
}
