package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var stdio, printConfig bool
	cmd := &cobra.Command{
		Use:   "ssh [CTX] [-- SSH-ARG...]",
		Short: "Reach a running guest with OpenSSH, or let scp, sftp and editors do so",
		Long: `Reach a running guest with OpenSSH, or let scp, sftp and editors do so.

What follows -- goes to ssh: options, then a command. With the output of
--print-config in your ssh config, the guest is the host hatchery-CTX.`,
		Example: `  runtime ssh myproject
  runtime ssh myproject -- -N -L 8080:localhost:80
  runtime ssh myproject --print-config >> ~/.ssh/config`,
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			args, sshArgs, err := splitAtDash(cmd, args)
			switch {
			case err != nil:
				return err
			case (stdio || printConfig) && len(sshArgs) > 0:
				return cli.Usagef("arguments for ssh go with neither --stdio nor --print-config")
			case stdio:
				return withGuest(cmd, args, func(guest *sandbox.Guest) error {
					return guest.ServeSSH(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
				})
			}
			context, proxy, err := sshProxy(args)
			if err != nil {
				return err
			}
			if printConfig {
				section, err := context.SSHConfig(proxy)
				if err == nil {
					// The line break parts it from a last line that has none.
					_, err = fmt.Fprint(cmd.OutOrStdout(), "\n", section)
				}
				return err
			}
			return orNotRun(withGuest(cmd, args, func(*sandbox.Guest) error { return runSSH(cmd, context, proxy, sshArgs) }))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&printConfig, "print-config", false, "print the guest's section for your ssh config")
	flags.BoolVar(&stdio, "stdio", false, "be the ssh server on standard input and output, as a ProxyCommand")
	flags.StringVar(&hostOptions.Home, "home", "", "for a ProxyCommand: the store's `DIR`, in place of HATCHERY_HOME")
	flags.StringVar(&hostOptions.Dir, "dir", "", "for a ProxyCommand: the `DIR` that counts as the current one")
	cmd.MarkFlagsMutuallyExclusive("print-config", "stdio")
	root.AddCommand(cmd)
}

// sshProxy returns the context that args name, and a ProxyCommand that finds
// it from any directory and environment.
func sshProxy(args []string) (*sandbox.Context, []string, error) {
	host, err := openHost()
	if err != nil {
		return nil, nil, err
	}
	context, err := openContext(args)
	if err != nil {
		return nil, nil, err
	}
	self, err := os.Executable()
	options := host.Options()
	proxy := []string{self, "ssh", context.Name(), "--stdio", "--home", options.Home}
	if options.Config == "" {
		return context, append(proxy, "--dir", options.Dir), err
	}
	return context, append(proxy, "--config", options.Config), err
}

func runSSH(cmd *cobra.Command, context *sandbox.Context, proxy, more []string) error {
	args, err := context.SSHArgs(proxy)
	if err != nil {
		return err
	}
	ssh := exec.CommandContext(cmd.Context(), "ssh", append(args, more...)...)
	ssh.Stdin, ssh.Stdout, ssh.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := ssh.Start(); err != nil {
		return hint.Wrap(fmt.Errorf("cannot run ssh: %w", err), `install the OpenSSH client, or use "runtime shell"`)
	}
	err = ssh.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return outcome(exit.ExitCode(), nil)
	}
	return cmp.Or(cmd.Context().Err(), err)
}
