package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/recipes"
	"github.com/hatchery/hatchery/rootfs"
)

func init() {
	cmd := &cobra.Command{
		Use:   "rootfs",
		Short: "Build a root filesystem from a recipe",
		Long: `Rootfs installs a recipe's packages, writes its files, runs its commands, and
writes the result to NAME.vhdx, with its lock in NAME.lock.json. It needs Linux
with user namespaces, and no privilege. The same lock gives the same bytes.`,
		Example: `  imgbuild rootfs
  imgbuild rootfs --gui
  imgbuild rootfs --recipe tools.yaml --size 10G
  imgbuild rootfs --lock release/base.lock.json --out again`,
		Args: cobra.NoArgs,
	}
	build := addBuildFlags(cmd)
	name := cmd.Flags().String("recipe", "base", "build the built-in recipe or the file `NAME`")
	gui := cmd.Flags().Bool("gui", false, "add the desktop, and write NAME-gui.vhdx")
	lock := cmd.Flags().String("lock", "", "build exactly the packages in `FILE`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := needLinux(cmd); err != nil {
			return err
		}
		recipe, err := build.recipe(*name, *gui)
		if err != nil {
			return err
		}
		paths, err := rootfs.Build(cmd.Context(), build.rootfsOptions(recipe, *lock))
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(paths, "\n"))
		return err
	}
	root.AddCommand(cmd)
}

func (b *buildFlags) rootfsOptions(recipe *recipes.Recipe, lockFile string) rootfs.BuildOptions {
	return rootfs.BuildOptions{Recipe: recipe, LockFile: lockFile, Source: &b.source, Out: b.out, Work: b.work, Rebuild: b.rebuild}
}
