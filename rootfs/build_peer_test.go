//go:build linux

package rootfs_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/buildpeer"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/recipes"
)

// compareWithMmdebstrap holds the manual's list of differences to the truth:
// it must have every one, and no other. The keys of builds are recipes, and its
// values the paths of their results, without the ending.
func compareWithMmdebstrap(t *testing.T, builds map[string]string) {
	if os.Geteuid() != 0 {
		t.Skip("mmdebstrap needs root")
	}
	testenv.Tool(t, "mmdebstrap")
	testenv.Tool(t, "dpkg-scanpackages")
	var peers errgroup.Group
	roots := map[string]string{}
	for name, result := range builds {
		recipe, err := recipes.Load(name, recipes.Options{})
		disktest.Must(t, err)
		lock, err := builder.ReadLock(result + ".lock.json")
		disktest.Must(t, err)
		debs, root := t.TempDir(), filepath.Join(t.TempDir(), "root")
		roots[result] = root
		peers.Go(func() error {
			peer, err := buildpeer.New(t.Context(), debs, recipe, lock, &builder.Source{Mirror: os.Getenv("MIRROR")})
			if err == nil {
				err = peer.Tree(t.Context(), root)
			}
			if err == nil {
				err = peer.Customize(t.Context(), root)
			}
			return err
		})
	}
	disktest.Must(t, peers.Wait())
	wantListedDifferences(t, roots)
}

// wantListedDifferences compares each of our results with mmdebstrap's root.
func wantListedDifferences(t *testing.T, roots map[string]string) {
	listed, seen := listedDifferences(t), map[string]bool{}
	for result, root := range roots {
		mounted, unmount := disktest.Mount(t, disktest.Raw(t, result+".vhdx"), "ro")
		ours, theirs := describeDir(t, mounted), describeDir(t, root)
		unmount()
		either := maps.Clone(ours)
		maps.Copy(either, theirs)
		for _, name := range slices.Sorted(maps.Keys(either)) {
			if ours[name] == theirs[name] {
				continue
			}
			if i := slices.IndexFunc(listed, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }); i >= 0 {
				seen[listed[i]] = true
			} else {
				t.Errorf("%s: %s is %q, and with mmdebstrap %q", filepath.Base(result), name, ours[name], theirs[name])
			}
		}
	}
	for _, pattern := range listed {
		if !seen[pattern] {
			t.Errorf("the manual lists %s, where nothing differs", pattern)
		}
	}
}

// listedDifferences returns the patterns in the first column of the manual's table.
func listedDifferences(t *testing.T) (patterns []string) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "building.md"))
	disktest.Must(t, err)
	_, section, _ := strings.Cut(string(manual), "## Differences from mmdebstrap")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(section, -1) {
		for _, quoted := range regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(cell, -1) {
			patterns = append(patterns, quoted[1])
		}
	}
	return patterns
}

// describeDir gives the type, mode, owner and target of each path. Owners go by
// name, since the numbers of system users follow the order of scripts.
func describeDir(t *testing.T, dir string) map[string]string {
	files, err := tree.ReadDir(t.Context(), dir)
	disktest.Must(t, err)
	namer := func(database string) func(uint32) string {
		text, err := files.ReadFile(database)
		disktest.Must(t, err)
		names := map[string]string{}
		for line := range strings.Lines(string(text)) {
			fields := strings.Split(line, ":")
			names[fields[2]] = fields[0]
		}
		return func(id uint32) string { return cmp.Or(names[fmt.Sprint(id)], fmt.Sprint(id)) }
	}
	user, group, described := namer("/etc/passwd"), namer("/etc/group"), map[string]string{}
	for name, n := range files.All() {
		described[name] = fmt.Sprintf("%v %s:%s %s %x", n.Mode, user(n.UID), group(n.GID), n.Target, n.Xattrs["security.capability"])
	}
	return described
}
