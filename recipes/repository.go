package recipes

import (
	"net/url"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

// suiteVariable stands for the recipe's suite in a repository's suites.
const suiteVariable = "$SUITE"

var (
	readDist      = yamlfile.Matching(`(?:[\w.+~/-]|\$SUITE)+`, "a suite such as stable or $SUITE-updates, or a directory such as ./")
	readComponent = yamlfile.Matching(`\w[\w.+/-]*`, "a component such as main")
)

// readRepository reads an item of "repositories".
func (o origin) readRepository(v yamlfile.Value) (Repository, error) {
	var r Repository
	err := v.Decode(yamlfile.Keys{
		"archive":    yamlfile.Into(&r.Archive, yamlfile.OneOf(Debian, DebianSecurity, Ubuntu)),
		"url":        yamlfile.Into(&r.URL, readURL),
		"suites":     yamlfile.Into(&r.Suites, yamlfile.ListOf(readDist)),
		"components": yamlfile.Into(&r.Components, yamlfile.ListOf(readComponent)),
		"key":        yamlfile.Into(&r.Key, o.readKey),
	})
	flat := func(suite string) bool { return strings.HasSuffix(suite, "/") }
	switch {
	case err != nil:
		return r, err
	case (r.Archive == "") == (r.URL == ""):
		return r, v.Errorf("a repository needs either a url or an archive")
	case len(r.Suites) == 0:
		return r, hint.Wrap(v.Errorf("the repository has no suites"), "add suites: [stable], or suites: [./] if it is flat")
	case r.Key == nil && r.Archive == "":
		return r, hint.Wrap(v.Errorf("the repository has no key"), "save its publisher's OpenPGP key beside the recipe, and add key: FILE")
	case !slices.ContainsFunc(r.Suites, flat):
		if len(r.Components) == 0 {
			r.Components = []string{"main"}
		}
	case len(r.Components) > 0 || slices.ContainsFunc(r.Suites, func(suite string) bool { return !flat(suite) }):
		return r, v.Errorf("a suite that ends in / makes the repository flat, and goes with no components or other suites")
	}
	return r, nil
}

func readURL(v yamlfile.Value) (string, error) {
	text, err := v.Text()
	if err != nil {
		return "", err
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || strings.ContainsAny(text, " ?#") {
		return "", v.Errorf("%q is not the http or https address of a directory", text)
	}
	return strings.TrimRight(text, "/"), nil
}

// forSuite fills in what depends on the suite.
func (r Repository) forSuite(suite string) (_ Repository, err error) {
	r.Suites, r.Components = slices.Clone(r.Suites), slices.Clone(r.Components)
	for i := range r.Suites {
		r.Suites[i] = strings.ReplaceAll(r.Suites[i], suiteVariable, suite)
	}
	if r.Key == nil {
		r.Key, err = builtinKeys(r.Archive, suite)
	}
	return r, err
}
