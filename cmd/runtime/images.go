package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	group := &cobra.Command{
		Use:     "images",
		Short:   "Look after the images that were fetched from releases",
		Example: "  runtime images ls",
	}
	list := imagesCommand("No images have been fetched.", &cobra.Command{
		Use:     "ls",
		Short:   "List the fetched images",
		Example: "  runtime images ls",
	}, func(_ *cobra.Command, host *sandbox.Host) ([]sandbox.Image, error) { return host.Images() })

	verify := imagesCommand("No images have been fetched.", &cobra.Command{
		Use:     "verify",
		Short:   "Check that the fetched images still have their signed digests",
		Example: "  runtime images verify",
	}, func(cmd *cobra.Command, host *sandbox.Host) ([]sandbox.Image, error) {
		return host.VerifyImages(cmd.Context())
	})

	var options sandbox.PruneOptions
	prune := imagesCommand("Nothing was removed.", &cobra.Command{
		Use:     "prune",
		Short:   "Remove superseded images and unfinished downloads",
		Long:    "Remove superseded images and unfinished downloads, and list them. What a guest is\nrunning from is never removed.",
		Example: "  runtime images prune\n  runtime images prune --all",
	}, func(cmd *cobra.Command, host *sandbox.Host) ([]sandbox.Image, error) {
		return host.PruneImages(cmd.Context(), options)
	})
	prune.Flags().BoolVar(&options.All, "all", false, "remove the current images too")

	group.AddCommand(list, verify, prune)
	root.AddCommand(group)
}

// imagesCommand completes a command that lists what run returns, or says none.
func imagesCommand(none string, cmd *cobra.Command, run func(*cobra.Command, *sandbox.Host) ([]sandbox.Image, error)) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		host, err := openHost()
		if err != nil {
			return err
		}
		images, err := run(cmd, host)
		if err != nil && len(images) == 0 {
			return err
		}
		return errors.Join(err, report(cmd, images, func(w io.Writer) {
			if len(images) == 0 {
				notef(cmd, "%s", none)
				return
			}
			fmt.Fprintln(w, "NAME\tRELEASE\tSTATE\tSIZE\tSHA256")
			for _, i := range images {
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%.12s\n", i.Name, cmp.Or(i.Version, "-"), i.State, bytesize.Format(i.Size), i.SHA256)
			}
		}))
	}
	return reporting(cmd)
}
