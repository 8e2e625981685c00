package recipes

import "errors"

// Options change how a recipe is loaded.
type Options struct {
	// Suite overrides the recipe's suite, which by default is "trixie".
	Suite string
	// GUI adds the desktop as a last layer, named NAME-gui.
	GUI bool
}

// Load reads a built-in recipe or a file. The empty name means "base".
func Load(nameOrFile string, opts Options) (*Recipe, error) {
	return nil, errors.ErrUnsupported
}
