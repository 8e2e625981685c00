package suggest

import (
	"slices"
	"testing"
)

func TestNear(t *testing.T) {
	known := []string{"python3", "python2", "memory", "jq", "git"}
	for typed, want := range map[string][]string{
		"pyton3":   {"python3", "python2"},
		"MEMORY":   {"memory"},
		"gti":      {"git"},
		"x":        nil,
		"postgres": nil,
	} {
		if got := Near(typed, known); !slices.Equal(got, want) {
			t.Errorf("Near(%q) = %q, want %q", typed, got, want)
		}
	}
}
