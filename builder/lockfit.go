package builder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/recipes"
)

// lockLayer records what a layer asks for. The digest leaves out addresses and
// keys: a repository that moves, or renews its key, has the same packages.
func lockLayer(layer *recipes.Recipe) LockedLayer {
	requested := append([]string{}, layer.Packages...)
	slices.Sort(requested)
	requested = slices.Compact(requested)
	text := fmt.Appendf(nil, "%q %q %q\n", layer.Suite, layer.Architecture, requested)
	for _, r := range layer.Repositories {
		text = fmt.Appendf(text, "%q %q %q\n", r.Archive, r.Suites, r.Components)
	}
	return LockedLayer{Requested: requested, RecipeDigest: fmt.Sprintf("sha256:%x", sha256.Sum256(text))}
}

// Fits returns an error unless the lock was made for what the recipe asks.
func (l *Lock) Fits(recipe *recipes.Recipe) error {
	if err := l.misfit(recipe); err != nil {
		return hint.Wrap(fmt.Errorf("the lock does not fit the recipe %q: %w", recipe.Name, err),
			"give the --recipe, --gui and --suite that the lock was made with, or build without the lock to write a new one")
	}
	return nil
}

func (l *Lock) misfit(recipe *recipes.Recipe) error {
	layers := recipe.Layers()
	switch {
	case l.Suite != recipe.Suite || l.Architecture != recipe.Architecture:
		return fmt.Errorf("the lock is for %s on %s, and the recipe for %s on %s", l.Suite, l.Architecture, recipe.Suite, recipe.Architecture)
	case len(l.Layers) != len(layers):
		return fmt.Errorf("the number of layers is %d in the lock, and %d in the recipe", len(l.Layers), len(layers))
	}
	for i, layer := range layers {
		if err := l.Layers[i].differs(lockLayer(layer)); err != nil {
			return err
		}
	}
	for _, p := range l.Packages {
		if p.Layer < 0 || p.Layer >= len(layers) || p.Repository < 0 || p.Repository >= len(layers[p.Layer].Repositories) {
			return fmt.Errorf("the recipe lacks the repository of %q", p.Name)
		}
	}
	return nil
}

func (locked LockedLayer) differs(asked LockedLayer) error {
	for _, name := range asked.Requested {
		if !slices.Contains(locked.Requested, name) {
			return fmt.Errorf("the recipe asks for %q, and the lock was made without it", name)
		}
	}
	for _, name := range locked.Requested {
		if !slices.Contains(asked.Requested, name) {
			return fmt.Errorf("the lock was made with %q, and the recipe does not ask for it", name)
		}
	}
	if locked.RecipeDigest != asked.RecipeDigest {
		return errors.New("the recipe's repositories have changed")
	}
	return nil
}
