package builder

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/recipes"
)

// layered is a recipe that extends another, and adds a vendor's repository.
type layered struct {
	distribution, vendor *debtest.Archive
	packages             []debtest.Package // the distribution's
	recipe               *recipes.Recipe
	cacheDir             string
}

func newLayered(t *testing.T) *layered {
	t.Setenv("SOURCE_DATE_EPOCH", "")
	l := &layered{distribution: debtest.NewArchive(t.Cleanup), vendor: debtest.NewArchive(t.Cleanup), cacheDir: t.TempDir()}
	l.packages = []debtest.Package{
		{Name: "shell", Fields: []string{"Essential: yes"}, Time: debtest.Made.AddDate(0, 0, 1)},
		{Name: "editor", Fields: []string{"Depends: less | more", "Source: editors (0.9)"}},
		{Name: "less"},
		{Name: "more", Architecture: "all"},
		{Name: "unused", Time: debtest.Made.AddDate(0, 0, 9)},
	}
	l.distribution.Publish(debtest.Suite{Packages: l.packages})
	l.vendor.Publish(debtest.Suite{Name: "./", SHA512: true, Compression: debtest.Zstd, Packages: []debtest.Package{
		{Name: "tool", Fields: []string{"Depends: more, editor"}, Compression: debtest.Zstd, Time: debtest.Made.AddDate(0, 0, 2),
			Files: []debtest.File{debtest.Text("opt/tool", "tool")}},
		{Name: "editor", Version: "2.0"},
		{Name: "rival", Fields: []string{"Conflicts: less"}},
	}})
	parent := &recipes.Recipe{
		Name: "parent", Suite: "stable", Architecture: "amd64", Packages: []string{"editor"},
		Repositories: []recipes.Repository{l.distribution.Repository()},
	}
	l.recipe = &recipes.Recipe{
		Name: "child", Parent: parent, Suite: "stable", Architecture: "amd64", Packages: []string{"tool", "shell"},
		Repositories: []recipes.Repository{l.distribution.Repository(), l.vendor.Repository("./")},
	}
	return l
}

// source returns what a new run of imgbuild would have.
func (l *layered) source() *Source { return &Source{CacheDir: l.cacheDir} }

func (l *layered) resolve(t *testing.T, recipe *recipes.Recipe) *Lock {
	t.Helper()
	lock, err := Resolve(t.Context(), recipe, l.source())
	if err != nil {
		t.Fatal(err)
	}
	return lock
}

// saveLock writes a lock, and returns its path and its text.
func saveLock(t *testing.T, lock *Lock) (path, text string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "new", "a.lock.json")
	err := lock.Write(path)
	data, _ := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, string(data)
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if got := fmt.Sprintf("%v\nhint: %s", err, hint.Of(err)); err == nil || !strings.Contains(got, want) {
		t.Errorf("the error lacks %q:\n%s", want, got)
	}
}

func TestParentResolvesAsItWouldAlone(t *testing.T) {
	l := newLayered(t)
	alone, both := l.resolve(t, l.recipe.Parent), l.resolve(t, l.recipe)
	var got []string
	for _, p := range both.Packages {
		got = append(got, fmt.Sprint(p.Layer, " ", p.Name, " ", p.Version, " ", p.Repository, " ", p.Digest[:6], " ", p.Source))
	}
	// Resolved as one, the chain would have editor 2.0, and no less.
	want := []string{"0 editor 1.0 0 sha256 editors", "0 less 1.0 0 sha256 ", "0 shell 1.0 0 sha256 ", "1 more 1.0 0 sha256 ", "1 tool 1.0 1 sha512 "}
	if diff := cmp.Diff(want, got) + cmp.Diff(alone.Packages, both.Packages[:3]) + cmp.Diff(alone.Layers, both.Layers[:1]); diff != "" {
		t.Error(diff)
	}
	if asked := strings.Join(l.distribution.Requests(), " "); strings.Contains(asked, ".deb") {
		t.Errorf("resolving downloaded packages: %s", asked)
	}
}

func TestChildUpgradesItsParent(t *testing.T) {
	l := newLayered(t)
	l.recipe.Packages = []string{"editor"}
	grandchild := *l.recipe
	grandchild.Parent = l.recipe
	path, _ := saveLock(t, l.resolve(t, &grandchild))
	lock, err := ReadLock(path)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range lock.Packages {
		got = append(got, fmt.Sprint(p.Layer, " ", p.Name, " ", p.Version))
	}
	if diff := cmp.Diff([]string{"0 editor 1.0", "0 less 1.0", "0 shell 1.0", "1 editor 2.0"}, got) + cmp.Diff(lock.Packages[1:], lock.Installed()); diff != "" {
		t.Error(diff)
	}

	l.recipe.Packages = []string{"rival"}
	_, err = Resolve(t.Context(), l.recipe, l.source())
	wantRefusal(t, err, "rival 1.0 conflicts with less 1.0, which the parent recipe installs")
}

func TestLockChangesOnlyWithItsPackages(t *testing.T) {
	l := newLayered(t)
	_, before := saveLock(t, l.resolve(t, l.recipe))
	if strings.Contains(before, "127.0.0.1") {
		t.Errorf("the lock holds an address:\n%s", before)
	}

	// Another server, another key, a later release, and the list in another order.
	l = newLayered(t)
	l.distribution.Publish(debtest.Suite{Packages: append(l.packages, debtest.Package{Name: "new"}), Fields: []string{"Date: Tue, 01 Jul 2025 00:00:00 UTC"}})
	l.recipe.Packages = []string{"shell", "tool"}
	if _, after := saveLock(t, l.resolve(t, l.recipe)); after != before {
		t.Error(cmp.Diff(before, after))
	}
}

func TestPinChecksTheFit(t *testing.T) {
	l := newLayered(t)
	path, _ := saveLock(t, l.resolve(t, l.recipe))
	for want, change := range map[string]func(*recipes.Recipe){
		"":                                func(r *recipes.Recipe) { r.Name, r.Run, r.Size = "renamed", []string{"true"}, 1 },
		`the recipe asks for "jq"`:        func(r *recipes.Recipe) { r.Packages = []string{"jq", "shell", "tool"} },
		`the lock was made with "shell"`:  func(r *recipes.Recipe) { r.Packages = []string{"tool"} },
		"and the recipe for old on amd64": func(r *recipes.Recipe) { r.Suite = "old" },
		"2 in the lock, and 1 in the":     func(r *recipes.Recipe) { r.Parent = nil },
		"repositories have changed":       func(r *recipes.Recipe) { r.Repositories = r.Repositories[:1] },
	} {
		recipe := *l.recipe
		change(&recipe)
		if _, err := Pin(t.Context(), &recipe, path, l.source()); want != "" {
			wantRefusal(t, err, want)
		} else if err != nil {
			t.Error(err)
		}
	}
}
