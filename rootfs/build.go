package rootfs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/builder/ext4"
	"github.com/hatchery/hatchery/recipes"
)

// BuildOptions say what [Build] builds, and where.
type BuildOptions struct {
	Recipe *recipes.Recipe
	// LockFile, if set, names the exact packages. Otherwise they are the
	// newest that the recipe's repositories have.
	LockFile string
	Source   *builder.Source
	// Out is the directory for the results.
	Out string
	// Work and Rebuild are those of [builder.Options].
	Work    string
	Rebuild bool
}

// Build writes a recipe's image to NAME.vhdx and its lock to NAME.lock.json,
// and returns their paths. If it fails, an earlier image is untouched.
func Build(ctx context.Context, options BuildOptions) (paths []string, err error) {
	recipe := options.Recipe
	image, lockFile := filepath.Join(options.Out, recipe.Name+".vhdx"), filepath.Join(options.Out, recipe.Name+".lock.json")
	filesystem := ext4.Options{Size: recipe.Size, Label: recipe.Label}
	if err := checkImage(image, filesystem); err != nil {
		return nil, fmt.Errorf("cannot write %q: %w", image, err)
	}
	build := builder.Options{Recipe: recipe, Source: options.Source, Work: options.Work, Rebuild: options.Rebuild}
	if err := builder.Check(ctx, build); err != nil {
		return nil, err
	}
	if build.Lock, err = builder.Pin(ctx, recipe, options.LockFile, options.Source); err != nil {
		return nil, err
	}
	system, err := builder.Build(ctx, build)
	if err != nil {
		return nil, err
	}
	filesystem.Time = system.Epoch
	if err = writeImage(ctx, image, system.Tree, filesystem); err == nil {
		err = build.Lock.Write(lockFile)
	}
	if err = errors.Join(err, system.Close()); err != nil {
		return nil, err
	}
	return []string{image, lockFile}, nil
}
