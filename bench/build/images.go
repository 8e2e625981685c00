//go:build linux

package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/benchmark"
	"github.com/hatchery/hatchery/internal/buildpeer"
	"github.com/hatchery/hatchery/recipes"
)

// An image is a built-in recipe as it is locked, with its packages downloaded.
type image struct {
	recipe   *recipes.Recipe
	lockFile string
	peer     *buildpeer.Peer
}

func (b bench) image(gui bool) (i image, err error) {
	if i.recipe, err = recipes.Load("base", recipes.Options{GUI: gui}); err != nil {
		return i, err
	}
	i.lockFile = filepath.Join(b.Images, i.recipe.Name+".lock.json")
	lock, err := builder.ReadLock(i.lockFile)
	if err = cmp.Or(err, os.MkdirAll(b.Path(i.recipe.Name), 0o755)); err != nil {
		return i, err
	}
	i.peer, err = buildpeer.New(b.Context, b.Path(i.recipe.Name), i.recipe, lock, &builder.Source{Mirror: os.Getenv("MIRROR"), CacheDir: b.Path("cache")})
	return i, err
}

func (b bench) byPeer(i image) benchmark.Side {
	return b.fresh(func() error { return i.peer.Image(b.Context, b.Path("out")) })
}

func (b bench) base() error {
	titles := []string{
		"base image, --rebuild", "the lock changed in one package", "a recipe that extends base by one package", "nothing changed, output deleted",
	}
	if !b.Wants(titles...) {
		return nil
	}
	base, err := b.image(false)
	if err != nil {
		return err
	}
	build := b.imgbuild("rootfs", "--lock", base.lockFile)
	if err := b.Do(build...); err != nil {
		return err
	}
	return b.CompareAll(b.byPeer(base), titles,
		b.freshCommand(slices.Concat(build, []string{"--offline", "--rebuild"})...), b.updated(base), b.extended(), b.freshCommand(build...))
}

// updatedPackage is one that the base image has, and that is not essential.
const updatedPackage = "nano"

// updated builds from a lock in which one package is new each time, with a new
// version and a new date, as after an update of the archive.
func (b bench) updated(base image) benchmark.Side {
	const repack = `rm -rf mirror; mkdir mirror; dpkg-deb -R "$1" mirror/tree; sed -i "s/^Version: .*/Version: $2/" mirror/tree/DEBIAN/control
		dpkg-deb --root-owner-group -b mirror/tree mirror/new.deb`
	return func() (time.Duration, error) {
		lock, err := builder.ReadLock(base.lockFile)
		if err != nil {
			return 0, err
		}
		p := &lock.Packages[slices.IndexFunc(lock.Packages, func(p builder.LockedPackage) bool { return p.Name == updatedPackage })]
		p.Version += fmt.Sprint("+", time.Now().Unix())
		err = b.Do("sh", "-ec", repack, "sh", b.Path("base/"+p.Name+".deb"), p.Version)
		deb, unread := os.ReadFile(b.Path("mirror/new.deb"))
		p.Path, p.Size, p.Digest = "new.deb", int64(len(deb)), fmt.Sprintf("sha256:%x", sha256.Sum256(deb))
		if err = cmp.Or(err, unread, lock.Write(b.Path("updated.json"))); err != nil {
			return 0, err
		}
		mirror := "file://" + b.Path("mirror")
		return b.freshCommand(b.imgbuild("rootfs", "--lock", "updated.json", "--mirror", mirror, "--security-mirror", mirror)...)()
	}
}

// extended builds a recipe that no cache has seen, on a base that one has.
func (b bench) extended() benchmark.Side {
	return func() (time.Duration, error) {
		recipe := fmt.Appendf(nil, "{extends: base, packages: [tree], files: [{path: /stamp, content: '%v'}]}", time.Now())
		// The archive may have moved on since the images were built.
		if err := cmp.Or(b.Do(b.imgbuild("rootfs")...), os.WriteFile(b.Path("child.yaml"), recipe, 0o644)); err != nil {
			return 0, err
		}
		return b.freshCommand(b.imgbuild("rootfs", "--recipe", "child.yaml")...)()
	}
}

func (b bench) desktop() error {
	const speed, memory = "desktop image, --rebuild", "peak memory of the desktop build"
	if !b.Wants(speed, memory) {
		return nil
	}
	desktop, err := b.image(true)
	if err != nil {
		return err
	}
	build := b.imgbuild("rootfs", "--gui", "--offline", "--rebuild", "--lock", desktop.lockFile)
	if b.Wants(memory) {
		peak, err := b.peakMemory(build)
		if err != nil {
			return err
		}
		b.Note(memory, fmt.Sprintf("%d MB", peak/1e6))
	}
	return b.Compare(speed, b.freshCommand(build...), b.byPeer(desktop))
}
