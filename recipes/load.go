package recipes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
)

const (
	defaultRecipe = "base"
	defaultSuite  = "trixie"
	desktopRecipe = "desktop"
	ubuntuRecipe  = "ubuntu"
	guiSuffix     = "-gui"
	leastGUISize  = 12 * bytesize.GiB
	maxLayers     = 32
)

// Options change how a recipe is loaded.
type Options struct {
	// Suite overrides the recipe's suite, which by default is "trixie".
	// With "noble", the built-in recipes are made from Ubuntu.
	Suite string
	// GUI adds the desktop as a last layer, named NAME-gui.
	GUI bool
}

// Load reads a built-in recipe or a file, and the recipes that it extends.
// The empty name means "base".
func Load(nameOrFile string, opts Options) (*Recipe, error) {
	nameOrFile = cmp.Or(nameOrFile, defaultRecipe)
	recipe, err := load(nameOrFile, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot load the recipe %q: %w", nameOrFile, err)
	}
	return recipe, nil
}

func load(nameOrFile string, opts Options) (*Recipe, error) {
	if opts.Suite != "" && !validSuite.MatchString(opts.Suite) {
		return nil, fmt.Errorf("%q is not the name of a suite, such as %s", opts.Suite, defaultSuite)
	}
	chain, err := readChain(locate(".", nameOrFile))
	if err != nil {
		return nil, err
	}
	if opts.GUI {
		if chain, err = withDesktop(chain); err != nil {
			return nil, err
		}
	}
	suite := defaultSuite
	for _, l := range chain {
		suite = cmp.Or(opts.Suite, l.Suite, suite)
	}
	if chain, err = forDistribution(chain, suite); err != nil {
		return nil, err
	}
	var recipe *Recipe
	for _, l := range chain {
		if recipe, err = l.on(recipe, suite); err != nil {
			return nil, err
		}
	}
	if opts.GUI {
		recipe.Size = max(recipe.Size, recipe.Parent.Size, leastGUISize)
	}
	return recipe, nil
}

// readChain reads a recipe and its ancestors, and returns the oldest first.
func readChain(from origin) ([]*layer, error) {
	last, err := readLayer(from)
	if err != nil {
		return nil, err
	}
	chain := []*layer{last}
	for l := last; l.extends != ""; l = chain[0] {
		next := locate(l.origin.dir(), l.extends)
		if slices.ContainsFunc(chain, func(seen *layer) bool { return seen.origin.is(next) }) {
			return nil, hint.Wrap(l.extendsAt.Errorf("%q leads back to this recipe", l.extends), "a chain of recipes must end in one that extends none")
		}
		if len(chain) == maxLayers {
			return nil, l.extendsAt.Errorf("more than %d recipes extend each other", maxLayers)
		}
		data, err := next.read()
		if err != nil {
			return nil, l.extendsAt.Errorf("%w", err)
		}
		parent, err := parseLayer(next, data)
		if err != nil {
			return nil, err
		}
		chain = slices.Insert(chain, 0, parent)
	}
	return chain, nil
}

// includes reports whether the chain has the built-in recipe of that name.
func includes(chain []*layer, name string) bool {
	builtin := locate(".", name)
	return slices.ContainsFunc(chain, func(l *layer) bool { return l.origin.is(builtin) })
}

// withDesktop adds the layer that --gui asks for. It is empty if the chain has
// the desktop already.
func withDesktop(chain []*layer) ([]*layer, error) {
	desktop := &layer{}
	if !includes(chain, desktopRecipe) {
		var err error
		if desktop, err = readLayer(locate(".", desktopRecipe)); err != nil {
			return nil, err
		}
	}
	desktop.Name = strings.TrimSuffix(chain[len(chain)-1].Name, guiSuffix) + guiSuffix
	return append(chain, desktop), nil
}

// on returns the recipe that results from putting the layer on parent, which
// may be nil.
func (l *layer) on(parent *Recipe, suite string) (*Recipe, error) {
	inherited := cmp.Or(parent, &Recipe{Architecture: "amd64", Size: 6 * bytesize.GiB, Label: "clauderoot"})
	r := l.Recipe
	r.Parent, r.Suite = parent, suite
	r.Architecture = cmp.Or(r.Architecture, inherited.Architecture)
	r.Size = cmp.Or(r.Size, inherited.Size)
	r.Label = cmp.Or(r.Label, inherited.Label)
	r.PathRules = slices.Concat(inherited.PathRules, r.PathRules)

	own := l.Repositories
	if parent == nil && len(own) == 0 {
		own = defaultRepositories(suite)
	}
	r.Repositories = slices.Clone(inherited.Repositories)
	for _, repository := range own {
		repository, err := repository.forSuite(suite)
		if err != nil {
			return nil, err
		}
		r.Repositories = append(r.Repositories, repository)
	}
	return &r, nil
}
