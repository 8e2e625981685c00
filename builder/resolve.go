package builder

import (
	"context"
	"errors"

	"github.com/hatchery/hatchery/recipes"
)

// Resolve chooses the packages of each layer of the recipe.
func Resolve(ctx context.Context, recipe *recipes.Recipe, source *Source) (*Lock, error) {
	return nil, errors.ErrUnsupported
}

// Pin returns the lock to build with: the one in lockFile, checked against the
// recipe, or if lockFile is empty a new one from [Resolve].
func Pin(ctx context.Context, recipe *recipes.Recipe, lockFile string, source *Source) (*Lock, error) {
	return nil, errors.ErrUnsupported
}

// Fits returns an error unless the lock was made for the recipe.
func (l *Lock) Fits(recipe *recipes.Recipe) error { return errors.ErrUnsupported }
