package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/cmd/runtime/internal/console"
	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// The statuses that are not a guest command's own, as timeout(1) has them.
const (
	statusTimedOut = 124
	statusNotRun   = 125
)

// commandFlags say how a guest command is run.
type commandFlags struct {
	env           []string
	workdir, user string
	timeout       time.Duration
	noTerminal    bool
}

func (f *commandFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.env, "env", "e", nil, "set `NAME=VALUE`, or pass on the host's NAME (repeatable)")
	flags.StringVarP(&f.workdir, "workdir", "w", "", "run in this guest `DIR` (default /workspace)")
	flags.StringVarP(&f.user, "user", "u", "", "run as this `USER` (default claude)")
	flags.Var(cli.Duration{Value: &f.timeout}, "timeout", "kill the command after this long, such as 90s or 5m, and exit with 124")
	flags.BoolVarP(&f.noTerminal, "no-tty", "T", false, "give the command no terminal, even when run from one")
}

func (f *commandFlags) command(args []string) sandbox.Command {
	command := sandbox.Command{Args: args, Dir: f.workdir, User: f.user}
	for _, entry := range f.env {
		if strings.Contains(entry, "=") {
			command.Env = append(command.Env, entry)
		} else if value, ok := os.LookupEnv(entry); ok {
			command.Env = append(command.Env, entry+"="+value)
		}
	}
	return command
}

// limit applies --timeout.
func (f *commandFlags) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, f.timeout, &cli.ExitError{Status: statusTimedOut, Err: fmt.Errorf("the command was killed after %v", f.timeout)})
}

// run gives the guest command this process's streams, terminal and signals.
func (f *commandFlags) run(ctx context.Context, guest *sandbox.Guest, args []string) error {
	// An interrupt is for the guest command, which decides whether to end.
	ctx, cancel := f.limit(context.WithoutCancel(ctx))
	defer cancel()
	command := f.command(args)
	detach, err := console.Attach(&command, !f.noTerminal)
	if err != nil {
		return err
	}
	defer detach()
	return outcome(guest.Run(ctx, command))
}

// outcome makes a guest command's status this program's.
func outcome(status int, err error) error {
	if err == nil && status != 0 {
		return &cli.ExitError{Status: status}
	}
	return err
}

// orNotRun tells the runtime's own failures from the guest command's.
func orNotRun(err error) error {
	if _, decided := errors.AsType[*cli.ExitError](err); err == nil || decided {
		return err
	}
	return &cli.ExitError{Status: statusNotRun, Err: err}
}

// splitAtDash parts "[CTX] [-- CMD...]".
func splitAtDash(cmd *cobra.Command, args []string) (context, command []string, err error) {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 {
		dash = len(args)
	} else if dash == len(args) {
		return nil, nil, cli.Usagef("there is no command after --")
	}
	if dash > 1 {
		return nil, nil, cli.Usagef("put -- before the guest's command: %s %s -- %s", cmd.CommandPath(), args[0], strings.Join(args[1:], " "))
	}
	return args[:dash], args[dash:], nil
}
