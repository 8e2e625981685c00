package builder

import (
	"context"
	"errors"
	"time"

	"github.com/hatchery/hatchery/recipes"
)

// A Layer is what one recipe of a chain adds to its parent.
type Layer struct {
	Recipe *recipes.Recipe
	// Debs are the layer's own packages, sorted by name. None of them replaces
	// a package of an earlier layer.
	Debs []Deb
	// Epoch is the time of the layer's build: the lock's epoch, or else the
	// time when the newest package of this and the earlier layers was made.
	Epoch time.Time
}

// A Deb is a locked package whose file is in the cache, and has been verified.
type Deb struct {
	LockedPackage
	// File must not be changed.
	File string
}

// Fetch downloads the lock's packages, but for those that the cache holds,
// and returns them by layer, the oldest first.
func Fetch(ctx context.Context, recipe *recipes.Recipe, lock *Lock, source *Source) ([]Layer, error) {
	return nil, errors.ErrUnsupported
}
