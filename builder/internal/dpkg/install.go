// Package dpkg installs Debian packages in a file tree. Start with [Install].
//
// Most packages are only files. Those are put in the tree, and in dpkg's
// database as unpacked, without starting a process. The tree's own dpkg unpacks
// any package for which more is at stake, such as a preinst, a diversion, an
// upgrade or Replaces, and then configures them all.
package dpkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hatchery/hatchery/builder/internal/deb"
	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/recipes"
)

// Options say what to install, and where.
type Options struct {
	// Tree is the system so far. If it has no dpkg database, Packages must be
	// those that [Essential] splits off. Install uses it up.
	Tree *tree.Tree
	// Packages must have their dependencies among themselves, or in Tree. One
	// that Tree has already is upgraded.
	Packages []*Package
	// Recipe gives the paths to leave out.
	Recipe *recipes.Recipe
	// Epoch is the time of the files that Install makes up.
	Epoch time.Time
	// Session must be empty. It gets Tree, with the packages configured.
	Session scripts.Session
}

// Files that are in the root only while dpkg runs.
const (
	debDir = "/var/cache/hatchery-debs"
	// servicePolicy keeps scripts from starting daemons.
	servicePolicy = "/usr/sbin/policy-rc.d"
)

type installation struct {
	Options
	ordered   []*Package // dependencies first
	contents  map[*Package]*contents
	installed set
	bootstrap bool
	temporary []string
}

// Install unpacks and configures packages, and runs the triggers that they fire.
func Install(ctx context.Context, opts Options) error {
	in := &installation{Options: opts, ordered: newSet(opts.Packages...).closure(opts.Packages), contents: map[*Package]*contents{}}
	if in.bootstrap = len(in.databaseFile("status")) == 0; in.bootstrap {
		if err := in.layFoundation(); err != nil {
			return err
		}
	}
	if err := errors.Join(in.readStatus(), in.writePathRules()); err != nil {
		return err
	}
	if len(in.Packages) == 0 {
		return in.Session.Add(in.Tree.All())
	}
	plain, delicate, err := in.prepare(ctx)
	if err != nil {
		return err
	}
	return in.configure(ctx, plain, delicate)
}

// prepare fills the session with all that can be done without dpkg.
func (in *installation) prepare(ctx context.Context) (plain, delicate []*Package, err error) {
	step := startStep(ctx, "Unpacking", len(in.Packages))
	defer step.Done()
	var listing sync.WaitGroup
	errs := make([]error, len(in.Packages))
	for i, p := range in.Packages {
		c := &contents{}
		defer c.close()
		in.contents[p] = c
		listing.Go(func() {
			errs[i] = unpackError(p, c.open(p.Data))
			step.Add(1)
		})
	}
	listing.Wait()
	if err = cmp.Or(errs...); err == nil {
		plain, delicate, err = in.triage()
	}
	if err == nil && in.bootstrap {
		err = in.extractAll()
	}
	if err == nil {
		err = errors.Join(in.unpack(plain), in.addTemporaries(delicate))
	}
	if err == nil {
		err = in.Session.Add(in.Tree.All())
	}
	return plain, delicate, err
}

func unpackError(p *Package, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot unpack the package %q: %w", p.name, err)
}

func debPath(p *Package) string { return debDir + "/" + p.name + ".deb" }

func (in *installation) addTemporaries(delicate []*Package) error {
	in.temporary = []string{debDir}
	for _, p := range delicate {
		file := deb.Plain(p.control, in.contents[p].archive)
		if err := in.Tree.Put(debPath(p), &tree.Node{Mode: 0o644, Content: tree.Section(file, 0, file.Size())}); err != nil {
			return err
		}
	}
	if _, err := in.Tree.Lstat(servicePolicy); err == nil || slices.ContainsFunc(delicate, func(p *Package) bool { return in.ships(p, servicePolicy) }) {
		return nil // The image has a policy of its own.
	}
	in.temporary = append(in.temporary, servicePolicy)
	return in.write(servicePolicy, 0o755, []byte("#!/bin/sh\nexit 101\n"))
}

func (in *installation) ships(p *Package, path string) bool {
	return slices.ContainsFunc(in.contents[p].entries, func(e entry) bool { return e.path == path })
}
