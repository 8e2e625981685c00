package apt

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hatchery/hatchery/internal/hint"
)

// maxSteps bounds the search, as the problem is NP-complete. A desktop takes
// about a thousand.
const maxSteps = 2_000_000

// A solver searches depth first for a set of packages that meets every
// requirement and has no conflict. It finds one whenever there is one.
//
// It meets the goals that only one package can meet before those that offer a
// choice, so that a choice falls on what is there anyway. A dead end names the
// choices that caused it. The search goes straight back to the latest of those,
// and remembers not to combine them again.
type solver struct {
	catalog       *Catalog
	bare          bool
	onlyPreferred bool

	selection
	forced  queue
	open    queue
	learned map[*Package][]*conflict
	steps   int
}

// A choice is a package in the solution, and the goal that brought it there.
type choice struct {
	*Package
	goal *goal
}

// A goal is a requirement of a chosen package, or with no owner, of the request.
type goal struct {
	owner      *choice
	need       requirement
	candidates []*Package
	// installed is set if the goal is to keep this package, or else to upgrade it.
	installed *Package
}

// A conflict is a set of packages that no solution contains.
type conflict struct {
	culprits map[*Package]bool
	// example is the dead end that the most preferred choices led to, unless
	// that only shows that another version had to be tried.
	example *deadEnd
}

// A queue only grows at one end and advances at the other, so a copy of it is
// all that it takes to return to an earlier state.
type queue []*goal

func newSolver(catalog *Catalog, request Request, roots []requirement) *solver {
	s := &solver{catalog: catalog, bare: request.Bare, selection: newSelection(), learned: map[*Package][]*conflict{}}
	// These choices come first, and so are the last to be revised.
	for _, p := range request.Installed {
		s.forced = append(s.forced, keeping(catalog, p))
	}
	for _, root := range roots {
		s.require(nil, root)
	}
	return s
}

// keeping returns the goal of having p, or failing that a newer version.
func keeping(catalog *Catalog, p *Package) *goal {
	g := &goal{need: requirement{{name: p.Name, real: true}}, installed: p}
	newer := catalog.candidates(requirement{{name: p.Name, operator: ">>", version: p.version, real: true}})
	g.candidates = append([]*Package{p}, newer...)
	return g
}

// solve meets all open goals, or returns why the choices so far rule that out.
func (s *solver) solve(ctx context.Context) (*conflict, error) {
	g := s.nextGoal()
	if g == nil {
		return nil, nil
	}
	failure := &conflict{culprits: map[*Package]bool{}}
	if g.owner != nil {
		failure.culprits[g.owner.Package] = true
	}
	end := &deadEnd{goal: g}
	for _, p := range g.candidates {
		if s.onlyPreferred && p != g.installed && !s.catalog.preferred(p) {
			continue
		}
		if obstacle, blocked := s.obstacleTo(p); blocked {
			end.obstacles = append(end.obstacles, obstacle)
			if obstacle.other != nil {
				failure.culprits[obstacle.other.Package] = true
			}
			continue
		}
		below, err := s.try(ctx, &choice{Package: p, goal: g})
		if below == nil || !below.culprits[p] {
			return below, err // done, or lost whichever candidate is taken here
		}
		maps.Copy(failure.culprits, below.culprits)
		delete(failure.culprits, p)
		if failure.example == nil || failure.example.wantedAnother(p.Name) {
			failure.example = below.example
		}
	}
	if failure.example == nil || len(end.obstacles) > 0 && failure.example.wantedAnother(end.obstacles[0].candidate.Name) {
		failure.example = end
	}
	return failure, nil
}

// try makes a choice and solves on from there. If that fails it takes it back.
func (s *solver) try(ctx context.Context, c *choice) (*conflict, error) {
	if s.steps++; s.steps > maxSteps {
		return nil, hint.Wrap(errors.New("cannot choose the packages: their conflicts leave too many combinations to try"),
			"settle some of the alternatives by naming packages in the recipe")
	} else if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, known := range s.learned[c.Package] {
		if s.completes(known, c.Package) {
			return known, nil
		}
	}
	forced, open := s.forced, s.open
	s.add(c)
	for _, need := range c.needs {
		if !s.bare || len(need) == 1 && need[0].operator == "=" {
			s.require(c, need)
		}
	}
	failure, err := s.solve(ctx)
	if failure != nil {
		s.remove(c)
		s.forced, s.open = forced, open
		if failure.culprits[c.Package] {
			s.learned[c.Package] = append(s.learned[c.Package], failure)
		}
	}
	return failure, err
}

// completes reports whether p is the only one of the culprits not yet chosen.
func (s *solver) completes(known *conflict, p *Package) bool {
	s.steps++
	for culprit := range known.culprits {
		if c := s.chosen[culprit.Name]; culprit != p && (c == nil || c.Package != culprit) {
			return false
		}
	}
	return true
}

func (s *solver) require(owner *choice, need requirement) {
	if s.met(need) {
		return
	}
	g := &goal{owner: owner, need: need, candidates: s.catalog.candidates(mergedUsrFirst(need))}
	if slices.ContainsFunc(g.candidates, func(p *Package) bool { return p.Name != g.candidates[0].Name }) {
		s.open = append(s.open, g)
	} else {
		s.forced = append(s.forced, g)
	}
}

// mergedUsrFirst reorders Debian 12's "usrmerge | usr-is-merged". The first
// converts an old system and brings Perl, and a new one needs only the second.
func mergedUsrFirst(need requirement) requirement {
	if len(need) == 2 && need[0].name == "usrmerge" && need[1].name == "usr-is-merged" {
		return requirement{need[1], need[0]}
	}
	return need
}

func (s *solver) nextGoal() *goal {
	for _, q := range []*queue{&s.forced, &s.open} {
		for len(*q) > 0 {
			g := (*q)[0]
			if *q = (*q)[1:]; !s.met(g.need) {
				return g
			}
		}
	}
	return nil
}
