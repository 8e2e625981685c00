package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/cli"
)

func init() {
	cmd := &cobra.Command{
		Use:     "cache",
		Short:   "Show or shrink the cache of downloads and built trees",
		Example: "  imgbuild cache ls\n  imgbuild cache prune --keep 2G",
	}
	var source builder.Source
	cmd.PersistentFlags().StringVar(&source.CacheDir, "cache", "", "use the cache in `DIR`, not the user's")
	asJSON := cmd.PersistentFlags().Bool("json", false, "print JSON")
	report := func(cmd *cobra.Command, usage builder.CacheUsage, err error) error {
		if err != nil {
			return err
		} else if *asJSON {
			return cli.PrintJSON(cmd, usage)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "directory  %s\nbuilt      %s\ndownloads  %s\ntotal      %s\n", usage.Dir,
			bytesize.Format(usage.Built), bytesize.Format(usage.Downloads), bytesize.Format(usage.Built+usage.Downloads))
		return err
	}

	ls := &cobra.Command{
		Use:     "ls",
		Short:   "Show how much the cache holds",
		Example: "  imgbuild cache ls --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			usage, err := source.CacheUsage()
			return report(cmd, usage, err)
		},
	}
	prune := &cobra.Command{
		Use:   "prune",
		Short: "Shrink the cache, and show what is left",
		Long: `Prune removes built trees and decompressed packages, the least recently used
first, until the cache is small enough. If that will not do, downloads go too.`,
		Example: "  imgbuild cache prune\n  imgbuild cache prune --keep 0",
		Args:    cobra.NoArgs,
	}
	keep := prune.Flags().String("keep", "1G", "leave at most this `SIZE`")
	prune.RunE = func(cmd *cobra.Command, _ []string) error {
		size, err := bytesize.Parse(*keep, bytesize.GiB)
		if err != nil {
			return cli.Usagef("cannot use --keep: %w", err)
		}
		usage, err := source.PruneCache(size)
		return report(cmd, usage, err)
	}
	cmd.AddCommand(ls, prune)
	root.AddCommand(cmd)
}
