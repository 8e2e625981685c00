package builder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/builder/internal/cache"
	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/recipes"
)

// Options say what [Build] builds, and where.
type Options struct {
	Recipe *recipes.Recipe
	// Lock must fit the recipe: see [Pin].
	Lock   *Lock
	Source *Source
	// Work is a directory for the tree while its scripts run. By default it
	// is in the cache.
	Work string
	// Rebuild takes nothing from the cache but downloads.
	Rebuild bool
}

// A System is a recipe's finished file tree.
type System struct {
	// Tree reads its files from the cache, until the system is closed.
	Tree *tree.Tree
	// Epoch is the time of the build. No file is newer.
	Epoch time.Time

	file    *os.File
	cleanup *errgroup.Group
}

// Close releases the tree, and waits until the work directory is clean.
func (s *System) Close() error { return errors.Join(s.file.Close(), s.cleanup.Wait()) }

// Check returns an error, with its remedy, if this machine cannot run the
// scripts of packages. It needs no network, and no recipe or lock.
func Check(ctx context.Context, opts Options) error {
	b, err := newBuild(opts)
	if err != nil {
		return err
	}
	session, err := b.runner.Start(ctx, time.Time{})
	if err != nil {
		return err
	}
	return session.Close()
}

// Build downloads and installs the locked packages, and applies the recipe's
// files and commands, layer by layer. It needs no privilege, and the result
// depends neither on who calls it nor on what the cache holds.
func Build(ctx context.Context, opts Options) (*System, error) {
	b, err := newBuild(opts)
	if err != nil {
		return nil, err
	}
	layers, err := Fetch(ctx, opts.Recipe, opts.Lock, opts.Source)
	if err != nil {
		return nil, err
	}
	system := &System{Epoch: layers[len(layers)-1].Epoch, cleanup: &b.cleanup}
	path, err := b.layers(ctx, layers)
	if err == nil {
		system.Tree, system.file, err = openTree(ctx, path)
	}
	if err != nil {
		return nil, errors.Join(err, b.cleanup.Wait())
	}
	return system, nil
}

type build struct {
	lock    *Lock
	cache   *cache.Cache
	runner  scripts.Runner
	rebuild bool
	// cleanup closes sessions, which the next step has no need to wait for.
	cleanup errgroup.Group
}

func newBuild(opts Options) (b *build, err error) {
	b = &build{lock: opts.Lock, rebuild: opts.Rebuild}
	if b.cache, err = opts.Source.cache(); err != nil {
		return nil, err
	}
	b.runner, err = scripts.NewRunner(cmp.Or(opts.Work, filepath.Join(b.cache.Dir(), "work")))
	return b, err
}

// recall returns the path of what an earlier build has made under key.
func (b *build) recall(key string) (string, bool) {
	if b.rebuild {
		return "", false
	}
	return b.cache.Recall(key)
}

// openTree reads a tree as a session exports it. Its content stays in file.
// Without a path, the tree is empty and the file is nil.
func openTree(ctx context.Context, path string) (t *tree.Tree, file *os.File, err error) {
	if path == "" {
		return tree.New(), nil, nil
	}
	if file, err = os.Open(path); err != nil {
		return nil, nil, fmt.Errorf("cannot read the cache: %w", err)
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		t, err = tree.ReadTar(ctx, io.NewSectionReader(file, 0, size), nil)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return t, file, nil
}
