package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/builder"
)

func init() {
	cmd := &cobra.Command{
		Use:   "lock",
		Short: "Choose a recipe's packages, and write them to a lock",
		Long: `Lock reads the signed package indexes, chooses the packages of a recipe, and
writes their versions and digests to NAME.lock.json. It downloads no package.
"imgbuild rootfs --lock" then builds exactly these.`,
		Example: `  imgbuild lock
  imgbuild lock --recipe tools.yaml --gui --out locks`,
		Args: cobra.NoArgs,
	}
	build := addBuildFlags(cmd)
	name := cmd.Flags().String("recipe", "base", "lock the built-in recipe or the file `NAME`")
	gui := cmd.Flags().Bool("gui", false, "add the desktop")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		recipe, err := build.recipe(*name, *gui)
		if err != nil {
			return err
		}
		lock, err := builder.Resolve(cmd.Context(), recipe, &build.source)
		if err != nil {
			return err
		}
		path := filepath.Join(build.out, recipe.Name+".lock.json")
		if err := lock.Write(path); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
		return err
	}
	root.AddCommand(cmd)
}
