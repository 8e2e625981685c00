// Package releases keeps the verified files of signed releases, and fetches
// those that a boot lacks.
//
// A file enters the cache only when all that came with it has been checked.
// It is named after its digest and never written again, so no update can
// disturb a guest that runs from it. The cache's directory holds:
//
//	files/SHA256-NAME    the files, and beside each image its index
//	partial/SHA256-NAME  downloads that have not finished
//	keys/KEY.json        the current release of each publisher's key
//	default.json         the source that the last pull was told to use
//	lock                 held by whoever changes any of these
package releases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/runtime/internal/seal"
)

// The images that a release of the built-in recipes has.
const (
	Base    = "base"
	Desktop = "base-gui"
)

// The names of files in a release.
const (
	imageSuffix = ".vhdx"
	initrdName  = "initrd.img"
	kernelName  = "kernel"
	modulesName = "modules.img"
)

// ErrNotCached is matched by the error of a [Cache.Lookup] that [Cache.Ensure]
// would answer by fetching.
var ErrNotCached = errors.New("the images have not been fetched yet")

// Want says which files a boot needs.
type Want struct {
	// Image is the name of a root filesystem, such as [Base], or "" for none.
	Image string
	// Kernel asks for the kernel and its modules.
	Kernel bool
	Initrd bool
}

func (w Want) names() []string {
	var names []string
	if w.Initrd {
		names = append(names, initrdName)
	}
	if w.Kernel {
		names = append(names, kernelName, modulesName)
	}
	if w.Image != "" {
		names = append(names, w.Image+imageSuffix)
	}
	return names
}

// A File is a file of a release, and its read-only copy in the cache.
type File struct {
	release.File
	Path string `json:"path"`
}

// A Set is the files of one release that were wanted. The others are zero.
type Set struct {
	Version                        string
	Image, Kernel, Modules, Initrd File
}

// A Cache may be used by many processes at once.
type Cache struct {
	dir string
	// stamp is the source that this binary was released with, if any.
	stamp Source
	// free returns how many bytes can be written in a directory.
	free func(dir string) (int64, error)
}

// Open returns the cache in dir, an absolute path. The directory is made by
// the first fetch.
func Open(dir string) *Cache { return &Cache{dir, stamped(), freeSpace} }

// Lookup returns the wanted files if they are all cached. It changes nothing
// and uses no network. Its error may match [ErrNotCached] or [ErrNoSource].
func (c *Cache) Lookup(source Source, want Want) (Set, error) {
	if want == (Want{}) {
		return Set{}, nil
	}
	from, err := c.resolve(source)
	if err != nil {
		return Set{}, err
	}
	return c.lookup(from, want)
}

func (c *Cache) lookup(from publisher, want Want) (Set, error) {
	current, err := c.current(from.key)
	if err != nil {
		return Set{}, err
	}
	missing := hint.Wrap(ErrNotCached, `the first boot fetches them, and so does "runtime pull"`)
	if current == nil || want.Initrd && current.Manifest.Protocol != protocol.Version {
		return Set{}, missing
	}
	set := Set{Version: current.Manifest.Version}
	fields := map[string]*File{want.Image + imageSuffix: &set.Image, kernelName: &set.Kernel, modulesName: &set.Modules, initrdName: &set.Initrd}
	for _, name := range want.names() {
		file, ok := c.cached(current.Manifest, name)
		if !ok {
			return Set{}, missing
		}
		*fields[name] = file
	}
	return set, nil
}

// Ensure returns the wanted files, after fetching any that are not cached. If
// the source has moved on to a newer release by then, the cache moves with it.
func (c *Cache) Ensure(ctx context.Context, source Source, want Want) (Set, error) {
	if set, err := c.Lookup(source, want); !errors.Is(err, ErrNotCached) {
		return set, err
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return Set{}, err
	}
	defer unlock()
	from, err := c.resolve(source)
	if err = cmp.Or(err, c.reseal(ctx)); err != nil {
		return Set{}, err
	}
	if set, err := c.lookup(from, want); !errors.Is(err, ErrNotCached) {
		return set, err // another process has just fetched them
	}
	if _, err := c.update(ctx, from, request{required: want.names()}); err != nil {
		return Set{}, err
	}
	return c.lookup(from, want)
}

func (c *Cache) file(f release.File) File {
	return File{f, filepath.Join(c.dir, "files", f.SHA256+"-"+f.Name)}
}

// cached returns a file of a release, and whether the cache has it.
func (c *Cache) cached(m release.Manifest, name string) (File, bool) {
	f, ok := m.Find(name)
	if !ok {
		return File{}, false
	}
	file := c.file(f)
	return file, seal.Intact(file.Path)
}

// reseal spares a download of the files that have only lost their time.
func (c *Cache) reseal(ctx context.Context) error {
	entries, err := c.List()
	for _, e := range entries {
		if e.State == Current {
			seal.Renew(ctx, e.Path, e.SHA256)
		}
	}
	return err
}

// lock waits for the right to change the cache. The system takes it back from
// a process that dies.
func (c *Cache) lock(ctx context.Context) (unlock func(), err error) {
	for _, sub := range []string{"files", "partial", "keys"} {
		if err := os.MkdirAll(filepath.Join(c.dir, sub), 0o700); err != nil {
			return nil, fmt.Errorf("cannot create the image cache: %w", err)
		}
	}
	lock := flock.New(filepath.Join(c.dir, "lock"))
	held, err := lock.TryLock()
	if err == nil && !held {
		progress.Notef(ctx, "Waiting for another download to finish")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the image cache: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}
