package builder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hatchery/hatchery/builder/internal/cache"
	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
)

const (
	lockFormat  = 1
	maxLockSize = 64 * bytesize.MiB
	// maxEpoch is the last second that a cpio header can hold.
	maxEpoch = 1<<32 - 1
)

// A Lock names the exact packages of an image. It holds no address and no
// time of resolving, so it changes only when they do.
type Lock struct {
	Format       int    `json:"format"`
	Suite        string `json:"suite"`
	Architecture string `json:"architecture"`
	// Epoch is SOURCE_DATE_EPOCH, if that was set. Without it, the packages
	// determine the time: see [Layer].
	Epoch *int64 `json:"epoch,omitempty"`
	// Layers has an entry for each recipe of the chain, the oldest first.
	Layers []LockedLayer `json:"layers"`
	// Packages are sorted by layer, and then by name. One that a later layer
	// upgrades is listed for both, and [Lock.Installed] leaves out the first.
	Packages []LockedPackage `json:"packages"`
}

// A LockedLayer records what one recipe asked for.
type LockedLayer struct {
	// Requested are the recipe's own packages, sorted.
	Requested []string `json:"requested"`
	// RecipeDigest covers all in the recipe that decides which packages are
	// chosen. Its files and commands can change without a new lock.
	RecipeDigest string `json:"recipe_digest"`
}

// A LockedPackage is one .deb file, and where to find it.
type LockedPackage struct {
	Name         string `json:"name"`
	Version      string `json:"version"`
	Architecture string `json:"architecture"`
	// Source is the name of the source package, if it differs from Name.
	Source string `json:"source,omitempty"`
	// Layer is the position in [Lock.Layers] of the layer that adds the package.
	Layer int `json:"layer"`
	// Repository is a position in the recipe's repositories, inherited ones included.
	Repository int `json:"repository"`
	// Path is relative to the repository's address.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Digest is "sha256:" or "sha512:", and the hash in hex.
	Digest string `json:"digest"`
}

// Installed returns the packages that the finished image has: all but those
// that a later layer upgrades.
func (l *Lock) Installed() []LockedPackage {
	last := map[string]int{}
	for _, p := range l.Packages {
		last[p.Name] = max(last[p.Name], p.Layer)
	}
	return slices.DeleteFunc(slices.Clone(l.Packages), func(p LockedPackage) bool { return p.Layer < last[p.Name] })
}

// ReadLock reads a lock file of up to 64 MiB.
func ReadLock(path string) (*Lock, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the lock: %w", err)
	}
	defer f.Close()
	lock, err := decodeLock(f)
	if err != nil {
		return nil, fmt.Errorf("cannot read the lock %q: %w", path, err)
	}
	return lock, nil
}

func decodeLock(r io.Reader) (*Lock, error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, maxLockSize+1))
	if err != nil {
		return nil, err
	} else if int64(len(data)) > maxLockSize {
		return nil, fmt.Errorf("it is larger than %s", bytesize.Format(maxLockSize))
	}
	// A newer format may have another shape, so its number is judged before
	// any error about a field's type.
	var lock Lock
	err = json.Unmarshal(data, &lock)
	if lock.Format > lockFormat {
		return nil, hint.Wrap(fmt.Errorf("it has format %d, and this imgbuild knows only %d", lock.Format, lockFormat), "update imgbuild")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if err == nil {
		err = lock.validate()
	}
	if err != nil {
		return nil, hint.Wrap(err, "build without the lock to write a new one")
	}
	return &lock, nil
}

func (l *Lock) validate() error {
	if l.Format != lockFormat || len(l.Layers) == 0 {
		return errors.New(`it is not a lock: it needs "format": 1 and "layers"`)
	}
	if l.Epoch != nil && (*l.Epoch < 0 || *l.Epoch > maxEpoch) {
		return fmt.Errorf("the epoch %d is out of range", *l.Epoch)
	}
	type place struct {
		layer int
		name  string
	}
	seen := map[place]bool{}
	for _, p := range l.Packages {
		var err error
		switch {
		case p.Name == "" || p.Version == "" || p.Size <= 0:
			err = errors.New("it needs a name, a version and a size")
		case seen[place{p.Layer, p.Name}]:
			err = errors.New("it is listed twice")
		case p.Layer < 0 || p.Layer >= len(l.Layers):
			err = fmt.Errorf("there is no layer %d", p.Layer)
		case !fs.ValidPath(p.Path):
			err = fmt.Errorf("the path %q leaves the repository", p.Path)
		default:
			err = cache.Digest(p.Digest).Check()
		}
		if err != nil {
			return fmt.Errorf("package %q: %w", p.Name, err)
		}
		seen[place{p.Layer, p.Name}] = true
	}
	return nil
}

// Write replaces the file at path with the lock, in one step. It creates the
// file's directory if need be.
func (l *Lock) Write(path string) error {
	text, err := json.MarshalIndent(l, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = atomicfile.WriteFile(path, append(text, '\n'), 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot write the lock %q: %w", path, err)
	}
	return nil
}
