package builder

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/hatchery/hatchery/builder/internal/apt"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/recipes"
)

// Resolve chooses the packages of each layer of the recipe: those that it
// names, the essential set, and what they depend on. A parent gets the same as
// it would alone, and a child may upgrade those. Only indexes are downloaded.
func Resolve(ctx context.Context, recipe *recipes.Recipe, source *Source) (*Lock, error) {
	return resolve(ctx, recipe, source, false)
}

// ResolveBare is [Resolve] for packages that are wanted for their files, and
// will not be installed. It adds to the named ones only those that they need
// in an exact version, as the kernel's metapackage does the kernel.
func ResolveBare(ctx context.Context, recipe *recipes.Recipe, source *Source) (*Lock, error) {
	return resolve(ctx, recipe, source, true)
}

func resolve(ctx context.Context, recipe *recipes.Recipe, source *Source, bare bool) (*Lock, error) {
	lock := &Lock{Format: lockFormat, Suite: recipe.Suite, Architecture: recipe.Architecture, Packages: []LockedPackage{}}
	if err := lock.adoptEpoch(); err != nil {
		return nil, err
	}
	client, err := source.client()
	if err != nil {
		return nil, err
	}
	request := apt.Request{Bare: bare}
	for position, layer := range recipe.Layers() {
		catalog, err := client.Catalog(ctx, layer.Repositories, layer.Architecture)
		if err != nil {
			return nil, err
		}
		request.Packages = layer.Packages
		added, err := apt.Resolve(ctx, catalog, request)
		if err != nil {
			return nil, err
		}
		request.Installed = slices.DeleteFunc(request.Installed, func(old *apt.Package) bool {
			return slices.ContainsFunc(added, func(p *apt.Package) bool { return p.Name == old.Name })
		})
		request.Installed, request.Inherited = append(request.Installed, added...), len(layer.Repositories)
		lock.Layers = append(lock.Layers, lockLayer(layer))
		for _, p := range added {
			lock.Packages = append(lock.Packages, LockedPackage{
				Name: p.Name, Version: p.Version, Architecture: p.Architecture, Source: p.Source,
				Layer: position, Repository: p.Repository, Path: p.Path, Size: p.Size, Digest: string(p.Digest),
			})
		}
	}
	return lock, nil
}

// Pin returns the lock to build with: the one in lockFile, checked against the
// recipe, or if lockFile is empty a new one from [Resolve]. Either way
// SOURCE_DATE_EPOCH, if it is set, becomes the lock's epoch.
func Pin(ctx context.Context, recipe *recipes.Recipe, lockFile string, source *Source) (*Lock, error) {
	if lockFile == "" {
		return Resolve(ctx, recipe, source)
	}
	lock, err := ReadLock(lockFile)
	if err != nil {
		return nil, err
	}
	if err := lock.Fits(recipe); err != nil {
		return nil, fmt.Errorf("cannot build from %q: %w", lockFile, err)
	}
	if err := lock.adoptEpoch(); err != nil {
		return nil, err
	}
	return lock, nil
}

func (l *Lock) adoptEpoch() error {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		return nil
	}
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil || seconds < 0 || seconds > maxEpoch {
		return hint.Wrap(fmt.Errorf("cannot use SOURCE_DATE_EPOCH: %q is not a time between 1970 and 2106", text),
			`set it to a number of seconds, as "date +%%s" prints, or unset it`)
	}
	l.Epoch = &seconds
	return nil
}
