package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/recipes"
)

// buildFlags are the flags that every build takes, so that one set of them
// serves any target of a Makefile. They are complete when RunE starts.
type buildFlags struct {
	out     string
	suite   string
	size    int64 // 0 leaves the recipe's
	work    string
	rebuild bool
	source  builder.Source
}

// addBuildFlags adds the shared flags to cmd, and takes its PreRunE.
func addBuildFlags(cmd *cobra.Command) *buildFlags {
	b, flags := &buildFlags{}, cmd.Flags()
	var size string
	flags.StringVar(&b.out, "out", "dist", "write the results to `DIR`")
	flags.StringVar(&b.suite, "suite", "", "build from the release `NAME`, not the recipe's [$SUITE]")
	flags.StringVar(&b.source.Mirror, "mirror", "", "download from `URL`, not from the host's apt mirror [$MIRROR]")
	flags.StringVar(&b.source.SecurityMirror, "security-mirror", "", "download Debian's security updates from `URL` [$SECURITY_MIRROR]")
	flags.StringVar(&b.source.SnapshotMirror, "snapshot-mirror", "", "ask `URL` in place of Debian's snapshot service [$SNAPSHOT_MIRROR]")
	flags.StringVar(&size, "size", "", "make the root filesystem this `SIZE`, such as 8G [$SIZE]")
	flags.StringVar(&b.work, "work", "", "keep temporary files in `DIR` [$WORK]")
	flags.StringVar(&b.source.CacheDir, "cache", "", "keep downloads in `DIR`, not in the user's cache")
	flags.BoolVar(&b.source.Offline, "offline", false, "use only what is in the cache")
	flags.BoolVar(&b.rebuild, "rebuild", false, "reuse downloads, and nothing else")

	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		for variable, value := range map[string]*string{
			"SUITE": &b.suite, "SIZE": &size, "WORK": &b.work, "MIRROR": &b.source.Mirror,
			"SECURITY_MIRROR": &b.source.SecurityMirror, "SNAPSHOT_MIRROR": &b.source.SnapshotMirror,
		} {
			*value = cmp.Or(*value, os.Getenv(variable))
		}
		b.source.Reindex = b.rebuild
		if b.out == "" {
			return cli.Usagef("--out needs a directory")
		}
		if size == "" {
			return nil
		}
		if b.size, err = bytesize.Parse(size, bytesize.GiB); err != nil {
			return cli.Usagef("cannot use --size or SIZE: %w", err)
		} else if b.size == 0 {
			return cli.Usagef("cannot use --size or SIZE: %q is no room at all", size)
		}
		return nil
	}
	return b
}

// recipe loads a recipe, with the suite and the size that the flags give.
func (b *buildFlags) recipe(nameOrFile string, gui bool) (*recipes.Recipe, error) {
	recipe, err := recipes.Load(nameOrFile, recipes.Options{Suite: b.suite, GUI: gui})
	if err != nil {
		return nil, err
	}
	recipe.Size = cmp.Or(b.size, recipe.Size)
	return recipe, nil
}
