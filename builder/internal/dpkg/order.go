package dpkg

import (
	"slices"

	"pault.ag/go/debian/dependency"
	"pault.ag/go/debian/version"
)

// A set is packages, under their own names and those that they provide.
type set map[string][]*Package

func newSet(packages ...*Package) set {
	s := set{}
	s.add(packages...)
	return s
}

func (s set) add(packages ...*Package) {
	for _, p := range packages {
		s[p.name] = append(s[p.name], p)
		for _, provided := range p.provides {
			s[provided.Name] = append(s[provided.Name], p)
		}
	}
}

// named returns the package whose own name this is, or nil.
func (s set) named(name string) *Package {
	if i := slices.IndexFunc(s[name], func(p *Package) bool { return p.name == name }); i >= 0 {
		return s[name][i]
	}
	return nil
}

func (s set) remove(p *Package) {
	for name, packages := range s {
		s[name] = slices.DeleteFunc(packages, func(other *Package) bool { return other == p })
	}
}

// meeting returns the packages that meet a dependency.
func (s set) meeting(need dependency.Relation) (found []*Package) {
	for _, wanted := range need.Possibilities {
		for _, p := range s[wanted.Name] {
			if p.meets(wanted) {
				found = append(found, p)
			}
		}
	}
	return found
}

func (p *Package) meets(wanted dependency.Possibility) bool {
	if wanted.Version == nil || p.name == wanted.Name && wanted.Version.SatisfiedBy(p.version) {
		return true
	}
	return slices.ContainsFunc(p.provides, func(provided dependency.Possibility) bool {
		if provided.Name != wanted.Name || provided.Version == nil {
			return false
		}
		v, err := version.Parse(provided.Version.Number)
		return err == nil && wanted.Version.SatisfiedBy(v)
	})
}

// met reports whether each of needs is met by a package in one of the sets.
func met(needs []dependency.Relation, sets ...set) bool {
	return !slices.ContainsFunc(needs, func(need dependency.Relation) bool {
		return !slices.ContainsFunc(sets, func(s set) bool { return len(s.meeting(need)) > 0 })
	})
}

// closure returns roots and all in the set that they may depend on. Each
// package follows its dependencies, as far as cycles allow.
func (s set) closure(roots []*Package) (ordered []*Package) {
	seen := map[*Package]bool{}
	var visit func([]*Package)
	visit = func(packages []*Package) {
		for _, p := range packages {
			if seen[p] {
				continue
			}
			seen[p] = true
			for _, need := range p.needs {
				visit(s.meeting(need))
			}
			ordered = append(ordered, p)
		}
	}
	visit(roots)
	return ordered
}

// Essential splits off the packages that make a system which can install the
// rest: the essential ones, and what they depend on.
func Essential(packages []*Package) (essential, rest []*Package) {
	marked, _ := split(packages, func(p *Package) bool { return p.fields.Get("Essential") == "yes" })
	needed := newSet(packages...).closure(marked)
	return split(packages, func(p *Package) bool { return slices.Contains(needed, p) })
}

func split[T any](items []T, test func(T) bool) (passed, failed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}

// A round is packages for dpkg to configure, and then others for it to unpack,
// whose Pre-Depends that has met.
type round struct{ configure, unpack []*Package }

// schedule divides the unpacking of waiting into rounds. What the last round
// leaves unconfigured can be configured in one go. It changes configured.
func schedule(configured set, unpacked, waiting []*Package) (rounds []round) {
	for len(waiting) > 0 {
		var r round
		if len(rounds) > 0 {
			r.configure = preDependencies(configured, unpacked, waiting)
			configured.add(r.configure...)
			_, unpacked = split(unpacked, func(p *Package) bool { return slices.Contains(r.configure, p) })
		}
		r.unpack, waiting = split(waiting, func(p *Package) bool { return met(p.preDepends, configured) })
		if len(rounds) > 0 && len(r.configure)+len(r.unpack) == 0 {
			r.unpack, waiting = waiting, nil // There is no order. dpkg will say why.
		}
		for _, p := range r.unpack {
			if old := configured.named(p.name); old != nil {
				configured.remove(old)
			}
		}
		unpacked, rounds = append(unpacked, r.unpack...), append(rounds, r)
	}
	return rounds
}

// preDependencies returns those of unpacked that the Pre-Depends of waiting
// lead to, and that can be configured without any of waiting.
func preDependencies(configured set, unpacked, waiting []*Package) []*Package {
	var roots []*Package
	candidates := newSet(unpacked...)
	for _, p := range waiting {
		for _, need := range p.preDepends {
			roots = append(roots, candidates.meeting(need)...)
		}
	}
	for ready := candidates.closure(roots); ; {
		together := newSet(ready...)
		var blocked []*Package
		if ready, blocked = split(ready, func(p *Package) bool { return met(p.needs, configured, together) }); blocked == nil {
			return ready
		}
	}
}
