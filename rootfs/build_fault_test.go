//go:build linux

package rootfs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/faulttest"
)

func TestFaultsOfABuild(t *testing.T) {
	harm, u := faulttest.New(t), newUser(t)
	u.write(t, "small.yaml", []byte(smallRecipe))
	u.write(t, "child.yaml", []byte("extends: small.yaml\npackages: [jq]\nrun: ['echo made >/mark']\n"))
	u.imgbuild(t, "lock", "--recipe", "child.yaml", "--out", ".")
	const build = "exec imgbuild rootfs --recipe child.yaml --lock child.lock.json"
	cache := u.path(".cache/hatchery/imgbuild/hatchery-v1")
	succeed := func(t *testing.T, script string) {
		t.Helper()
		if output, err := u.command(t, script).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", script, err, output)
		}
	}
	began := time.Now()
	succeed(t, build)
	usual, image := time.Since(began), digest(t, u.path("dist/child.vhdx"))
	wantImage := func(t *testing.T, dir string) {
		t.Helper()
		if digest(t, u.path(dir+"/child.vhdx")) != image {
			t.Fatalf("the image in %s has other bytes", dir)
		}
	}

	t.Run("killed", func(t *testing.T) {
		for range faulttest.Rounds(2, 20) {
			disktest.Must(t, os.RemoveAll(cache+[]string{"", "/made"}[harm.IntN(2)]))
			harm.Kill(u.command(t, build), usual)
			harm.WantNothingLeft(u.work)
			wantImage(t, "dist")
			u.ageUnfinishedFiles(t)
			succeed(t, build)
			wantImage(t, "dist")
			u.wantNoDebris(t)
		}
	})
	t.Run("a damaged cache", func(t *testing.T) {
		for range faulttest.Rounds(1, 10) {
			for _, part := range []string{"sha256", "made/sha256", "keys"} {
				for range 10 {
					path := harm.Pick(filepath.Join(cache, part, "*"))
					if info, err := os.Stat(path); err == nil && info.Size() > 0 {
						harm.Damage(path)
					}
				}
			}
			output, err := u.command(t, build+" --offline").CombinedOutput()
			if err != nil && !strings.Contains(string(output), "\nhint: ") {
				t.Errorf("offline, the build names no fix:\n%s", output)
			}
			wantImage(t, "dist")
			succeed(t, build)
			wantImage(t, "dist")
		}
	})
	t.Run("eight at once", func(t *testing.T) {
		disktest.Must(t, os.RemoveAll(cache))
		var builds sync.WaitGroup
		for i := range 8 {
			builds.Go(func() { succeed(t, fmt.Sprint(build, " --out dist", i)) })
		}
		builds.Wait()
		for i := range 8 {
			wantImage(t, fmt.Sprint("dist", i))
		}
		harm.WantNothingLeft(u.work)
		u.wantNoDebris(t)
	})
}

// ageUnfinishedFiles lets a day pass, after which they cannot be a running build's.
func (u user) ageUnfinishedFiles(t *testing.T) {
	for _, pattern := range []string{"dist/.*", ".cache/*/*/*/partial/*"} {
		paths, _ := filepath.Glob(u.path(pattern))
		for _, path := range paths {
			disktest.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-24*time.Hour)))
		}
	}
}
