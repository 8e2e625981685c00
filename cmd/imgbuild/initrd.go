package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/initrd"
)

func init() {
	root.AddCommand(bootCommand(initrd.Build, &cobra.Command{
		Use:   "initrd",
		Short: "Build the initramfs, with busybox and the guest agent",
		Long: `Initrd writes initrd.img and initrd.lock.json. The image holds Debian's static
busybox, and the guest agent as /init. The agent is the static program
guest-agent beside imgbuild. Without that it is compiled from source that
imgbuild carries, which needs the go command.`,
		Example: `  imgbuild initrd
  imgbuild initrd --lock release/initrd.lock.json --out again`,
	}))
}

// bootCommand completes a command that builds one of the things to boot from.
func bootCommand(run func(context.Context, initrd.Options) ([]string, error), cmd *cobra.Command) *cobra.Command {
	build := addBuildFlags(cmd)
	lock := cmd.Flags().String("lock", "", "build exactly the packages in `FILE`")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		paths, err := run(cmd.Context(), build.bootOptions(*lock))
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(paths, "\n"))
		return err
	}
	return cmd
}

func (b *buildFlags) bootOptions(lockFile string) initrd.Options {
	return initrd.Options{Out: b.out, LockFile: lockFile, Suite: b.suite, Work: b.work, Source: &b.source}
}
