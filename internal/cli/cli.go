// Package cli holds what both commands do alike: signals, exit statuses, the
// printing of errors, and JSON reports.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/version"
)

// The exit statuses that all commands share.
const (
	StatusFailure = 1
	StatusUsage   = 2
)

// An ExitError ends the program with Status, after printing Err if there is one.
type ExitError struct {
	Status int
	Err    error
}

func (e *ExitError) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return e.Err.Error()
}

func (e *ExitError) Unwrap() error { return e.Err }

// Usagef returns an error that blames the command line.
func Usagef(format string, args ...any) error {
	return &ExitError{StatusUsage, fmt.Errorf(format, args...)}
}

// Run executes root and returns the exit status. The commands' context
// carries a progress reporter, and is cancelled by an interrupt.
func Run(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	root.Version = version.String()
	root.SilenceErrors, root.SilenceUsage = true, true
	markFailures(root)

	cmd, err := root.ExecuteContextC(progress.With(ctx, progress.New(root.ErrOrStderr())))
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*ExitError](err)
	if !ok { // cobra refused the command line
		exit = &ExitError{StatusUsage, err}
	}
	if err = exit.Err; err != nil {
		if exit.Status == StatusUsage && hint.Of(err) == "" {
			err = hint.Wrap(err, "see %q", cmd.CommandPath()+" --help")
		}
		PrintError(root.ErrOrStderr(), root.Name(), err)
	}
	return exit.Status
}

// markFailures gives every error of a running command a status, which tells
// it from cobra's own errors. It also makes an unknown subcommand one of those.
func markFailures(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		markFailures(sub)
	}
	run := cmd.RunE
	if run == nil {
		if cmd.HasParent() && cmd.HasSubCommands() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, marked := errors.AsType[*ExitError](err); err == nil || marked {
			return err
		}
		return &ExitError{StatusFailure, err}
	}
}

// PrintError prints err after the program's name, and then its remedy.
func PrintError(w io.Writer, program string, err error) {
	remedy := hint.Of(err)
	if errors.Is(err, context.Canceled) {
		err, remedy = errors.New("interrupted"), ""
	}
	_, _ = fmt.Fprintf(w, "%s: %v\n", program, err)
	if remedy != "" {
		_, _ = fmt.Fprintf(w, "hint: %s\n", remedy)
	}
}

// PrintJSON writes a command's report to its standard output.
func PrintJSON[T any](cmd *cobra.Command, report T) error {
	enc := json.NewEncoder(cmd.OutOrStdout())
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(report)
}
