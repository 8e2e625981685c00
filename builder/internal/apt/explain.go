package apt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
)

// mostListed is how many alternatives a message spells out.
const mostListed = 8

// A deadEnd is a goal that none of its candidates, if it has any, can meet.
type deadEnd struct {
	goal      *goal
	obstacles []obstacle
}

// An obstacle is the chosen package that rules out a candidate. There is no
// other if the candidate's own entry in the index is at fault.
type obstacle struct {
	candidate *Package
	other     *choice
}

// wantedAnother reports whether another version of the named package than the
// chosen one would have met the goal.
func (d *deadEnd) wantedAnother(name string) bool {
	return slices.ContainsFunc(d.obstacles, func(o obstacle) bool {
		return o.candidate.Name == name && o.other != nil && o.other.Name == name
	})
}

// explain describes the dead end as a chain from a requested package.
func (d *deadEnd) explain(catalog *Catalog) error {
	chain := d.goal.chain()
	lines := []string{fmt.Sprintf("cannot install %q:", chain[0].need[0].name)}
	if kept := chain[0].installed; kept != nil {
		lines[0] = fmt.Sprintf("cannot keep or upgrade %q, which the parent recipe installs:", kept.Name)
	}
	for _, g := range chain[1:] {
		lines = append(lines, fmt.Sprintf("%s needs %s", g.owner.Package, g.need))
	}
	remedy := "drop one of these packages from the recipe, or name another that does the same job"
	if len(d.obstacles) == 0 {
		for _, r := range d.goal.need {
			lines = append(lines, catalog.whyNone(r))
		}
		remedy = "add the repository or the component that has it, or check the version"
	}
	for _, o := range d.obstacles[:min(len(d.obstacles), mostListed)] {
		lines = append(lines, o.String())
		if o.other == nil {
			remedy = "tell the repository's owner, or pin another version as NAME=VERSION"
		} else if o.other.goal.installed != nil {
			remedy = "a recipe cannot downgrade or remove what its parent installed: ask for this in the parent, or in a recipe that extends none"
		}
	}
	return hint.Wrap(errors.New(strings.Join(lines, "\n  ")), "%s", remedy)
}

// chain returns the goals that lead from the request to g.
func (g *goal) chain() []*goal {
	chain := []*goal{g}
	for ; g.owner != nil; g = g.owner.goal {
		chain = append(chain, g.owner.goal)
	}
	slices.Reverse(chain)
	return chain
}

func (o obstacle) String() string {
	switch {
	case o.other == nil:
		return fmt.Sprintf("%s has a bad entry in the index: %v", o.candidate, o.candidate.defect)
	case o.other.Name == o.candidate.Name:
		return fmt.Sprintf("%s cannot replace %s, %s", o.candidate, o.other.Package, o.other.origin())
	}
	return fmt.Sprintf("%s conflicts with %s, %s", o.candidate, o.other.Package, o.other.origin())
}

// origin says why a package was chosen.
func (c *choice) origin() string {
	if c.goal.installed == c.Package {
		return "which the parent recipe installs"
	}
	var names []string
	for _, g := range c.goal.chain()[1:] {
		names = append(names, g.owner.Name)
	}
	switch {
	case len(names) > 0:
		return "which is needed by " + strings.Join(names, " -> ")
	case c.goal.installed != nil:
		return "which upgrades the parent recipe's version"
	case c.essential:
		return "which is essential"
	}
	return "which the recipe asks for"
}

// whyNone says why no package meets r.
func (c *Catalog) whyNone(r relation) string {
	var versions []string
	for _, p := range c.versions(r.name) {
		versions = append(versions, p.Version)
	}
	switch {
	case r.qualifier != "" && r.qualifier != "any":
		return fmt.Sprintf("%s is for another architecture than %s", r, c.architecture)
	case slices.ContainsFunc(c.versions(r.name), r.covers):
		return fmt.Sprintf("%s is not marked Multi-Arch: allowed", r.name)
	case len(versions) > 0:
		return fmt.Sprintf("no repository has %s, only %s", r, someOf(versions))
	}
	return fmt.Sprintf("no repository has %s", r)
}

func someOf(items []string) string {
	if len(items) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), len(items)-mostListed)
	}
	return strings.Join(items, ", ")
}
