package apt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pault.ag/go/debian/version"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/suggest"
)

// A Request says what to resolve.
type Request struct {
	// Packages are names, each perhaps pinned as NAME=VERSION.
	Packages []string
	// Installed are the packages of the parent layers. None is removed, and
	// each keeps its version unless the request needs a newer one.
	Installed []*Package
	// Inherited is how many of the catalog's repositories the parents had.
	Inherited int
	// Bare is for packages that will be taken apart rather than installed. It
	// leaves out the essential set, and follows only the dependencies on an
	// exact version, by which a metapackage names its parts.
	Bare bool
}

// Resolve returns the packages to add to the installed ones, or to upgrade them
// with, sorted by name: those requested, the essential set, and what these need.
func Resolve(ctx context.Context, catalog *Catalog, request Request) ([]*Package, error) {
	roots, err := request.roots(catalog)
	if err != nil {
		return nil, err
	}
	// A superseded version may lack a security fix, so every other way to
	// meet the request is tried before any such version is.
	s := newSolver(catalog, request, roots)
	s.onlyPreferred = true
	conflict, err := s.solve(ctx)
	if conflict != nil {
		s = newSolver(catalog, request, roots)
		conflict, err = s.solve(ctx)
	}
	if err != nil {
		return nil, err
	} else if conflict != nil {
		return nil, conflict.example.explain(catalog)
	}
	var added []*Package
	for _, c := range s.chosen {
		if c.Package != c.goal.installed {
			added = append(added, c.Package)
		}
	}
	slices.SortFunc(added, func(a, b *Package) int { return strings.Compare(a.Name, b.Name) })
	return added, nil
}

func (request Request) roots(catalog *Catalog) ([]requirement, error) {
	var roots []requirement
	if !request.Bare {
		for _, name := range catalog.essential() {
			roots = append(roots, requirement{{name: name, real: true}})
		}
	}
	// Sorted, so that the order of a recipe's list does not change the result.
	for _, text := range slices.Sorted(slices.Values(request.Packages)) {
		root, err := request.root(catalog, text)
		if err != nil {
			return nil, fmt.Errorf("cannot install %q: %w", text, err)
		}
		roots = append(roots, requirement{root})
	}
	return roots, nil
}

func (request Request) root(catalog *Catalog, text string) (root relation, err error) {
	name, pin, pinned := strings.Cut(text, "=")
	versions := catalog.versions(name)
	root = relation{name: name, real: len(versions) > 0}
	if pinned {
		root.operator = "="
		if root.version, err = version.Parse(pin); err != nil {
			return root, err
		}
	}
	if !root.real {
		return root, request.checkVirtual(catalog, root)
	}
	// To ask for a package that one of the layer's own repositories has is to
	// ask for that version, even if a parent has installed an older one.
	best := versions[0]
	installed := slices.ContainsFunc(request.Installed, func(p *Package) bool { return p.Name == name })
	if installed && !pinned && best.Repository >= request.Inherited {
		root.operator, root.version = "=", best.version
	}
	return root, nil
}

// checkVirtual accepts a name that no package has if it is clear what provides it.
func (request Request) checkVirtual(catalog *Catalog, root relation) error {
	if slices.ContainsFunc(request.Installed, root.metBy) {
		return nil
	}
	var providers []string
	for _, p := range catalog.candidates(requirement{root}) {
		if slices.Contains(request.Packages, p.Name) {
			return nil
		} else if !slices.Contains(providers, p.Name) {
			providers = append(providers, p.Name)
		}
	}
	if len(providers) == 1 {
		return nil
	} else if len(providers) > 1 {
		return hint.Wrap(errors.New("it is a virtual package, which several provide"), "name one of them: %s", someOf(providers))
	}
	err := errors.New("no repository has such a package")
	if near := suggest.Near(root.name, catalog.names()); len(near) > 0 {
		return hint.Wrap(err, "did you mean %s?", strings.Join(near, " or "))
	}
	return hint.Wrap(err, "check the name, or add the repository or the component that has it")
}
