package recipes_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/recipes"
)

// TestVendorExamples resolves the examples against Debian's archive, with one
// on loopback in the vendor's place.
func TestVendorExamples(t *testing.T) {
	testenv.Slow(t)
	source := &builder.Source{}
	for _, c := range []struct {
		example, suite string
		offered        debtest.Package
	}{
		{"chrome.yaml", "stable", debtest.Package{Name: "google-chrome-stable", Version: "140.0.1-1", Fields: []string{
			// Debian has renamed these libraries, and provides their old names.
			"Depends: fonts-liberation, libasound2 (>= 1.0.17), libcups2 (>= 1.6.0), libgtk-3-0 (>= 3.9.10) | libgtk-4-1, wget, xdg-utils",
		}}},
		{"node.yaml", "nodistro", debtest.Package{Name: "nodejs", Version: "24.0.0-1nodesource1", Fields: []string{
			"Depends: libc6 (>= 2.28), libgcc1 (>= 1:3.4), python3, ca-certificates", "Provides: npm", "Conflicts: npm",
		}}},
	} {
		t.Run(c.example, func(t *testing.T) {
			vendor := debtest.NewArchive(t.Cleanup)
			vendor.Publish(debtest.Suite{Name: c.suite, Packages: []debtest.Package{c.offered}})
			lock, err := builder.Resolve(t.Context(), loadExample(t, c.example, vendor), source)
			disktest.Must(t, err)
			if !slices.ContainsFunc(lock.Installed(), func(p builder.LockedPackage) bool {
				return p.Name == c.offered.Name && p.Version == c.offered.Version
			}) {
				t.Errorf("the vendor's %s was not chosen", c.offered.Name)
			}
		})
	}
}

// loadExample saves the key where the example's comment says to.
func loadExample(t *testing.T, name string, vendor *debtest.Archive) *recipes.Recipe {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "examples", "recipes", name))
	disktest.Must(t, err)
	dir, key := t.TempDir(), regexp.MustCompile(`curl -o (\S+)`).FindSubmatch(text)[1]
	disktest.Must(t, os.WriteFile(filepath.Join(dir, string(key)), vendor.Key.Public(), 0o644))
	disktest.Must(t, os.WriteFile(filepath.Join(dir, name), text, 0o644))
	recipe, err := recipes.Load(filepath.Join(dir, name), recipes.Options{})
	disktest.Must(t, err)
	for i, repository := range recipe.Repositories {
		if repository.URL != "" {
			recipe.Repositories[i].URL = vendor.URL
		}
	}
	return recipe
}
