package apt

import (
	"cmp"
	"slices"

	"pault.ag/go/debian/version"
)

// A Catalog is the packages of several repositories, for one architecture. It
// parses each only when that is asked for, and is not safe for concurrent use.
type Catalog struct {
	architecture string
	shelves      []shelf
	parsed       map[string][]*Package
}

// A shelf is an index, and the position of the repository that it came from.
type shelf struct {
	*index
	repository int
}

// versions returns the versions of a name, the preferred one first: the
// newest that is not of an optional suite. Of equal ones, the earliest
// repository's stands for all.
func (c *Catalog) versions(name string) []*Package {
	versions, ok := c.parsed[name]
	if ok {
		return versions
	}
	for _, s := range c.shelves {
		for _, r := range s.find(name) {
			if architecture := r.get(colArchitecture); architecture == c.architecture || architecture == "all" {
				p := parsePackage(r, c.architecture)
				p.Repository, p.optional = s.repository, s.optional
				versions = append(versions, p)
			}
		}
	}
	slices.SortStableFunc(versions, func(a, b *Package) int {
		return cmp.Or(falseFirst(a.optional, b.optional), version.Compare(b.version, a.version))
	})
	versions = slices.CompactFunc(versions, func(a, b *Package) bool { return a.Version == b.Version })
	c.parsed[name] = versions
	return versions
}

func (c *Catalog) preferred(p *Package) bool { return c.versions(p.Name)[0] == p }

// providers returns every version of the packages of which some version
// provides name, the most basic packages first.
func (c *Catalog) providers(name string) []*Package {
	var providers []*Package
	for _, provider := range c.collect(func(x *index) []string { return x.providers[name] }) {
		providers = append(providers, c.versions(provider)...)
	}
	slices.SortStableFunc(providers, func(a, b *Package) int {
		return cmp.Or(falseFirst(b.essential, a.essential), a.priority-b.priority)
	})
	return providers
}

// candidates returns the packages that meet a requirement, in the order to try
// them: by alternative, a real package before providers, and only then any
// version other than the preferred.
func (c *Catalog) candidates(need requirement) []*Package {
	var candidates []*Package
	for _, r := range need {
		for _, p := range slices.Concat(c.versions(r.name), c.providers(r.name)) {
			if r.metBy(p) && !slices.Contains(candidates, p) {
				candidates = append(candidates, p)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *Package) int { return falseFirst(c.preferred(b), c.preferred(a)) })
	return candidates
}

// essential returns the names of the packages that every system must have.
func (c *Catalog) essential() []string {
	return slices.DeleteFunc(c.collect(func(x *index) []string { return x.essential }), func(name string) bool {
		versions := c.versions(name)
		return len(versions) == 0 || !versions[0].essential
	})
}

func (c *Catalog) names() []string {
	return c.collect(func(x *index) []string {
		names := make([]string, len(x.records))
		for i, r := range x.records {
			names[i] = r.get(colName)
		}
		return names
	})
}

// collect merges a list of names from each index.
func (c *Catalog) collect(list func(*index) []string) []string {
	var names []string
	for _, s := range c.shelves {
		names = append(names, list(s.index)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
