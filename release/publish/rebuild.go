package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/initrd"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/version"
	"github.com/hatchery/hatchery/recipes"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/rootfs"
)

// RebuildOptions say how to build a release again.
type RebuildOptions struct {
	// Recipes are the files of those of its recipes that are not built in.
	Recipes []string
	// Size, unless it is zero, replaces the size in each recipe.
	Size int64
	// Out keeps what is built. Without it, nothing is kept.
	Out string
	// Work is where temporary files go, by default [os.TempDir].
	Work   string
	Source *builder.Source
}

// Rebuild builds the images, the initrd and the kernel of r from its published
// locks, reusing only downloads, and fails unless each file has the published
// bytes. It returns the names of those files.
func Rebuild(ctx context.Context, r *release.Release, opts RebuildOptions) ([]string, error) {
	names, err := rebuild(ctx, r, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot reproduce release %s: %w", r.Manifest.Version, err)
	}
	return names, nil
}

func rebuild(ctx context.Context, r *release.Release, opts RebuildOptions) ([]string, error) {
	if err := os.MkdirAll(cmp.Or(opts.Work, os.TempDir()), 0o777); err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp(opts.Work, "hatchery-rebuild-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	opts.Out = cmp.Or(opts.Out, filepath.Join(temp, "out"))

	var published []string
	for _, f := range slices.Concat(r.Manifest.Assets, r.Manifest.Images) {
		published = append(published, f.Name)
	}
	// Every lock and recipe is found before the first of the long builds.
	var builds []func() ([]string, error)
	var names, differing []string
	for _, p := range products(published) {
		lockFile := filepath.Join(temp, p.name+lockSuffix)
		if _, err := r.Fetch(ctx, p.name+lockSuffix, lockFile, nil); err != nil {
			return nil, err
		}
		build, err := opts.prepare(ctx, p.name, lockFile)
		if err != nil {
			return nil, err
		}
		builds, names = append(builds, build), append(names, p.files...)
	}
	for _, build := range builds {
		if _, err := build(); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		built, err := readFile(ctx, filepath.Join(opts.Out, name), func(in io.Reader) error {
			_, err := io.Copy(io.Discard, in)
			return err
		})
		if err != nil {
			return nil, err
		}
		if signed, _ := r.Manifest.Find(name); built != signed {
			differing = append(differing, name)
		}
	}
	if len(differing) > 0 {
		return nil, hint.Wrap(errors.New("the build gave other bytes for "+strings.Join(differing, ", ")), "%s", whyDifferent(r.Manifest))
	}
	return names, nil
}

// prepare returns the build of the product of that name.
func (o RebuildOptions) prepare(ctx context.Context, name, lockFile string) (func() ([]string, error), error) {
	lock, err := builder.ReadLock(lockFile)
	if err != nil {
		return nil, err
	}
	boot := initrd.Options{Out: o.Out, LockFile: lockFile, Suite: lock.Suite, Work: o.Work, Source: o.Source}
	switch name {
	case initrdProduct:
		return func() ([]string, error) { return initrd.Build(ctx, boot) }, nil
	case kernelProduct:
		return func() ([]string, error) { return initrd.BuildKernel(ctx, boot) }, nil
	}
	recipe, err := o.recipe(name, lock.Suite)
	if err != nil {
		return nil, err
	}
	recipe.Size = cmp.Or(o.Size, recipe.Size)
	return func() ([]string, error) {
		return rootfs.Build(ctx, rootfs.BuildOptions{Recipe: recipe, LockFile: lockFile, Source: o.Source, Out: o.Out, Work: o.Work, Rebuild: true})
	}, nil
}

// recipe returns the recipe of the image of that name: a given one, or else a
// built-in one, with the desktop or without.
func (o RebuildOptions) recipe(name, suite string) (*recipes.Recipe, error) {
	plain, gui := strings.CutSuffix(name, "-gui")
	for _, file := range o.Recipes {
		recipe, err := recipes.Load(file, recipes.Options{Suite: suite})
		if err != nil || recipe.Name == name {
			return recipe, err
		}
		if recipe.Name == plain {
			return recipes.Load(file, recipes.Options{Suite: suite, GUI: true})
		}
	}
	recipe, err := recipes.Load(plain, recipes.Options{Suite: suite, GUI: gui})
	if err != nil || recipe.Name != name {
		return nil, hint.Wrap(fmt.Errorf("there is no recipe for the image %s", name), "name its file with --recipe")
	}
	return recipe, nil
}

func whyDifferent(m release.Manifest) string {
	if m.Imgbuild != version.String() || m.Go != runtime.Version() {
		return fmt.Sprintf("use the imgbuild that made the release: that is %s built with %s, and this is %s built with %s",
			m.Imgbuild, m.Go, version.String(), runtime.Version())
	}
	return "use the publisher's --recipe and --size; --out keeps the files for comparing"
}
