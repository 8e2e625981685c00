package apt

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

// consistent is the definition that the solver has to meet, with no search in it.
func consistent(set []*Package, request []string) bool {
	has := func(match func(*Package) bool) bool { return slices.ContainsFunc(set, match) }
	for _, name := range request {
		if !has(func(p *Package) bool { return p.Name == name }) {
			return false
		}
	}
	for _, p := range set {
		for _, need := range p.needs {
			if !slices.ContainsFunc(need, func(r relation) bool { return has(r.metBy) }) {
				return false
			}
		}
		if has(func(other *Package) bool {
			return other != p && (other.Name == p.Name || slices.ContainsFunc(p.excludes, func(r relation) bool { return r.covers(other) }))
		}) {
			return false
		}
	}
	return true
}

// solvable tries every way to take one version, or none, of each name.
func solvable(catalog *Catalog, names []string, set []*Package, request []string) bool {
	if len(names) == 0 {
		return consistent(set, request)
	}
	return solvable(catalog, names[1:], set, request) || slices.ContainsFunc(catalog.versions(names[0]), func(p *Package) bool {
		return solvable(catalog, names[1:], append(set, p), request)
	})
}

func randomIndex(random *rand.Rand, names []string) (entries []string) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	list := func(most int, separator string, item func() string) string {
		items := make([]string, random.IntN(most+1))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, separator)
	}
	relation := func() string {
		return pick(pick(names...), pick(names...), pick("v", "w")) + pick("", "", " (= 1)", " (>= 2)")
	}
	for _, name := range names {
		for version := range 1 + random.IntN(2) {
			entries = append(entries, fmt.Sprintf("%s %d; Depends: %s; Conflicts: %s; Provides: %s", name, version+1,
				list(3, ", ", func() string { return list(3, " | ", relation) }), list(1, ", ", relation), pick("", "", "v", "w (= 1)", "v (= 2), w")))
		}
	}
	return entries
}

func TestSolverAgainstExhaustiveSearch(t *testing.T) {
	testenv.Heavy(t)
	names, request := strings.Fields("a b c d e f g h"), []string{"a", "b"}
	solved, rounds := 0, 3000
	for seed := range uint64(rounds) {
		entries := randomIndex(rand.New(rand.NewPCG(seed, 0)), names)
		catalog := catalogOf(t, entries...)
		set, err := Resolve(t.Context(), catalog, Request{Packages: request})
		if err == nil {
			solved++
		}
		if err == nil && !consistent(set, request) || err != nil && solvable(catalog, names, nil, request) {
			t.Fatalf("seed %d: wrongly got %v, %v from\n%s", seed, pins(set), err, strings.Join(entries, "\n"))
		}
	}
	if solved < rounds/5 || solved > rounds*4/5 {
		t.Errorf("%d of %d problems have a solution, which tests too little of one side", solved, rounds)
	}
}

// Plain backtracking would try 2^60 combinations on each of these.
func TestSolverDoesNotThrash(t *testing.T) {
	var unrelated, chained, needs []string
	for i := range 60 {
		needs = append(needs, fmt.Sprintf("x%d | y%[1]d", i))
		unrelated = append(unrelated, fmt.Sprintf("x%d 1", i), fmt.Sprintf("y%d 1", i))
		chained = append(chained, fmt.Sprintf("p%d 1; Depends: p%d", i, i+1), fmt.Sprintf("p%d 2; Depends: p%d", i, i+1))
	}
	unrelated = append(unrelated, "p0 1; Depends: "+strings.Join(needs, ", ")+", m | n", "m 1; Depends: p60", "n 1; Depends: p60")
	for _, index := range [][]string{unrelated, chained} {
		_, err := Resolve(t.Context(), catalogOf(t, index...), Request{Packages: []string{"p0"}})
		wantError(t, err, "no repository has p60")
	}
}

// Fitting 14 pigeons into 13 holes takes any such solver exponential time.
func TestSolverGivesUp(t *testing.T) {
	testenv.Heavy(t)
	var index, request []string
	for pigeon := range 14 {
		request = append(request, fmt.Sprint("pigeon", pigeon))
		for hole := range 13 {
			index = append(index, fmt.Sprintf("pigeon%d %d; Provides: hole%[2]d; Conflicts: hole%[2]d", pigeon, hole))
		}
	}
	_, err := Resolve(t.Context(), catalogOf(t, index...), Request{Packages: request})
	wantError(t, err, "too many combinations")
}
