package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/cmd/runtime/internal/launcher"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var spec launcher.Spec
	var out string
	cmd := &cobra.Command{
		Use:   "launcher CTX CMD [-- ARG...] --out FILE",
		Short: "Write a host executable that stands in for a guest command",
		Long: `Write a host executable that stands in for a guest command.

It passes on its arguments, streams, signals and status, and runs the command in
the guest's view of its working directory (in /workspace if that is in no share).
It boots the guest if need be, and leaves it running. Keep it out of writable
shares, where the guest could replace it.`,
		Example:           `  runtime launcher myproject claude --env ANTHROPIC_MODEL --out ~/bin/claude`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := openHost()
			if err != nil {
				return err
			}
			context, err := host.Context(args[0])
			if err != nil {
				return err
			}
			if runtime.GOOS == "windows" && !strings.EqualFold(filepath.Ext(out), ".exe") {
				out += ".exe"
			}
			spec.Host, spec.Context, spec.Command = host.Options(), context.Name(), args[1:]
			if err := launcher.Write(out, spec); err != nil {
				return fmt.Errorf("cannot write the launcher: %w", err)
			}
			fmt.Fprintln(cmd.OutOrStdout(), out)
			return nil
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "write the executable to this `FILE`")
	cmd.Flags().StringArrayVarP(&spec.Env, "env", "e", nil, "pass on the caller's `NAME`, or set NAME=VALUE (repeatable)")
	cmd.Flags().StringVarP(&spec.User, "user", "u", "", "run as this `USER` (default claude)")
	_ = cmd.MarkFlagRequired("out")
	root.AddCommand(cmd)
}

// asLauncher returns the only command of an executable that is a launcher.
func asLauncher() (*cobra.Command, bool) {
	spec, err := launcher.Self()
	if spec == nil {
		return nil, false
	}
	cmd := &cobra.Command{
		Use: filepath.Base(os.Args[0]),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err != nil {
				return orNotRun(hint.Wrap(err, "write it again with \"runtime launcher\""))
			}
			return orNotRun(launch(cmd, *spec, os.Args[1:]))
		},
	}
	cmd.SetArgs([]string{}) // every argument is the guest command's, --help too
	cobra.MousetrapHelpText = ""
	return cmd, true
}

func launch(cmd *cobra.Command, spec launcher.Spec, args []string) error {
	host, err := sandbox.Open(spec.Host)
	if err != nil {
		return err
	}
	context, err := host.Context(spec.Context)
	if err != nil {
		return err
	}
	// The caller takes both outputs for the guest command's.
	quiet := progress.With(cmd.Context(), progress.New(io.Discard))
	guest, err := context.Connect(quiet)
	if errors.Is(err, sandbox.ErrNotRunning) {
		guest, err = context.Boot(quiet, sandbox.BootOptions{})
	}
	if err != nil {
		return err
	}
	flags := commandFlags{env: spec.Env, user: spec.User}
	if dir, err := os.Getwd(); err == nil {
		flags.workdir, _ = guest.GuestPath(dir)
	}
	return errors.Join(flags.run(cmd.Context(), guest, slices.Concat(spec.Command, args)), guest.Close())
}
