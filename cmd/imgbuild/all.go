package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/initrd"
	"github.com/hatchery/hatchery/rootfs"
)

func init() {
	cmd := &cobra.Command{
		Use:   "all",
		Short: "Build the kernel, the initrd and the base root filesystem",
		Long: `All builds everything that a guest boots from, as "imgbuild kernel", "initrd"
and "rootfs" do one by one.`,
		Example: `  imgbuild all
  imgbuild all --gui
  imgbuild all --gui --locks release --out again`,
		Args: cobra.NoArgs,
	}
	build := addBuildFlags(cmd)
	gui := cmd.Flags().Bool("gui", false, "build the desktop's root filesystem too")
	locks := cmd.Flags().String("locks", "", "build exactly the packages in the locks in `DIR`")
	lock := func(name string) string {
		if *locks == "" {
			return ""
		}
		return filepath.Join(*locks, name+".lock.json")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if err := needLinux(cmd); err != nil {
			return err
		}
		if err := builder.Check(ctx, builder.Options{Source: &build.source, Work: build.work}); err != nil {
			return err
		}
		image := func(gui bool) ([]string, error) {
			recipe, err := build.recipe("base", gui)
			if err != nil {
				return nil, err
			}
			return rootfs.Build(ctx, build.rootfsOptions(recipe, lock(recipe.Name)))
		}
		steps := []func() ([]string, error){
			func() ([]string, error) { return initrd.BuildKernel(ctx, build.bootOptions(lock("kernel"))) },
			func() ([]string, error) { return initrd.Build(ctx, build.bootOptions(lock("initrd"))) },
			func() ([]string, error) { return image(false) },
		}
		if *gui {
			steps = append(steps, func() ([]string, error) { return image(true) })
		}
		for _, step := range steps {
			paths, err := step()
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(paths, "\n"))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	root.AddCommand(cmd)
}
