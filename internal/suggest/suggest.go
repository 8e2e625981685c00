// Package suggest finds the names that a user may have meant to type.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const most = 3

// Near returns up to three of the known names that are close to typed, the
// closest first.
func Near(typed string, known []string) []string {
	distance := func(name string) int {
		return levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
	}
	limit := min(3, max(2, len(typed)/3), len(typed)-1)
	var near []string
	for _, name := range known {
		if distance(name) <= limit {
			near = append(near, name)
		}
	}
	slices.SortFunc(near, func(a, b string) int {
		return cmp.Or(distance(a)-distance(b), strings.Compare(a, b))
	})
	near = slices.Compact(near)
	return near[:min(len(near), most)]
}
