package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/bytesize"
)

func init() {
	group := &cobra.Command{
		Use:     "volume",
		Short:   "Look after the disks of persistent paths",
		Example: "  runtime volume ls myproject",
	}
	group.AddCommand(reporting(&cobra.Command{
		Use:               "ls [CTX]",
		Short:             "List a context's volumes, also those that have left its config",
		Example:           "  runtime volume ls myproject",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContext,
		RunE:              listVolumes,
	}), reporting(&cobra.Command{
		Use:               "compact [CTX [PATH...]]",
		Short:             "Give the space that a stopped guest has freed back to the host",
		Example:           "  runtime volume compact myproject\n  runtime volume compact myproject /home/claude/.cache",
		ValidArgsFunction: completeContext,
		RunE:              compactVolumes,
	}))
	root.AddCommand(group)
}

func listVolumes(cmd *cobra.Command, args []string) error {
	context, err := openContext(args)
	if err != nil {
		return err
	}
	volumes, err := context.Volumes()
	if err != nil {
		return err
	}
	return report(cmd, volumes, func(w io.Writer) {
		fmt.Fprintln(w, "PATH\tSIZE\tON HOST\tFILE")
		for _, v := range volumes {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", v.Path, bytesize.Format(v.Size), bytesize.Format(v.FileSize), v.File)
		}
	})
}

func compactVolumes(cmd *cobra.Command, args []string) error {
	context, err := openContext(args)
	if err != nil {
		return err
	}
	done, err := context.Compact(cmd.Context(), args[min(1, len(args)):]...)
	return errors.Join(err, report(cmd, done, func(w io.Writer) {
		for _, c := range done {
			fmt.Fprintf(w, "%s\t%s, was %s\n", c.Path, bytesize.Format(c.After), bytesize.Format(c.Before))
			if c.Partial != "" {
				notef(cmd, "note: %s kept the space of its deleted files: %s; boot and stop it, then compact again", c.Path, c.Partial)
			}
		}
	}))
}
