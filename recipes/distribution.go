package recipes

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
)

// A distribution is one whose archive keys are built in.
type distribution struct {
	// name begins the names of its files in builtin/keys.
	name string
	// suites are the releases that those keys sign.
	suites []string
	// repositories serve a recipe that neither names any nor extends another.
	repositories []Repository
}

var (
	debian = distribution{"debian", []string{"trixie", "bookworm"}, []Repository{
		{Archive: Debian, Suites: []string{suiteVariable, suiteVariable + "-updates"}, Components: []string{"main"}},
		{Archive: DebianSecurity, Suites: []string{suiteVariable + "-security"}, Components: []string{"main"}},
	}}
	ubuntu = distribution{"ubuntu", []string{"noble"}, []Repository{{
		Archive:    Ubuntu,
		Suites:     []string{suiteVariable, suiteVariable + "-updates", suiteVariable + "-security"},
		Components: []string{"main", "universe"},
	}}}
)

func (d distribution) has(suite string) bool { return slices.Contains(d.suites, suite) }

func defaultRepositories(suite string) []Repository {
	if ubuntu.has(suite) {
		return ubuntu.repositories
	}
	return debian.repositories
}

// builtinKeys returns the keys of an archive, provided that they sign the suite.
func builtinKeys(archive Archive, suite string) ([]byte, error) {
	d := debian
	if archive == Ubuntu {
		d = ubuntu
	}
	if !d.has(suite) {
		return nil, hint.Wrap(fmt.Errorf("the suite %q is not supported for the %s archive", suite, archive),
			"use %s for Debian, or %s for Ubuntu, or give each repository its key", strings.Join(debian.suites, " or "), strings.Join(ubuntu.suites, " or "))
	}
	names, _ := fs.Glob(embedded, "builtin/keys/"+d.name+"-*.asc") // The pattern is well formed.
	var armored []byte
	for _, name := range names {
		key, err := embedded.ReadFile(name)
		if err != nil {
			return nil, err
		}
		armored = append(armored, key...)
	}
	return dearmor(armored)
}

// forDistribution fits the built-in recipes of a chain to the suite: on Ubuntu,
// "ubuntu" follows "base", and under its name.
func forDistribution(chain []*layer, suite string) ([]*layer, error) {
	switch onUbuntu := ubuntu.has(suite); {
	case !onUbuntu && includes(chain, ubuntuRecipe):
		return nil, hint.Wrap(fmt.Errorf("it is built on Ubuntu, which has no suite %q", suite), "use %s, or build on base", strings.Join(ubuntu.suites, " or "))
	case onUbuntu && includes(chain, desktopRecipe):
		return nil, hint.Wrap(errors.New("there is no desktop for Ubuntu, whose Chromium is a snap and cannot run in a guest"),
			"build the desktop from Debian, with --suite %s", defaultSuite)
	case onUbuntu && includes(chain, defaultRecipe) && !includes(chain, ubuntuRecipe):
		added, err := readLayer(locate(".", ubuntuRecipe))
		if err != nil {
			return nil, err
		}
		added.Name = defaultRecipe
		return slices.Insert(chain, 1, added), nil
	}
	return chain, nil
}
