package apt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
)

func (s suite) flat() bool { return len(s.Components) == 0 }

// dir is where the suite's release file lies in the repository.
func (s suite) dir() string {
	if s.flat() {
		return s.name
	}
	return path.Join("dists", s.name)
}

func (c *Client) readSuite(ctx context.Context, s suite) ([]*index, error) {
	text, from, err := c.releaseText(ctx, s)
	if err != nil {
		return nil, err
	}
	r, err := parseRelease(text)
	if err != nil {
		return nil, fmt.Errorf("its release file is malformed: %w", err)
	}
	if !s.flat() && !r.describes(s.name) {
		return nil, hint.Wrap(fmt.Errorf("its release file is that of %q", strings.Join(r.names, `" or "`)), "name the suite as its release file does")
	}
	if !c.Offline && !from.frozen && !r.validUntil.IsZero() && time.Now().After(r.validUntil) {
		return nil, hint.Wrap(fmt.Errorf("its release file expired on %s", r.validUntil.UTC().Format(time.DateTime)),
			"check this machine's clock; if that is right, the mirror is stale: choose another, or build from a lock")
	}
	dirs, err := r.indexDirs(s)
	if err != nil {
		return nil, err
	}
	var indexes []*index
	for _, dir := range dirs {
		index, err := c.readIndex(ctx, join(from.address, s.dir()), r, dir)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path.Join(dir, "Packages"), err)
		}
		index.optional = r.notAutomatic
		indexes = append(indexes, index)
	}
	// Only now, so that the cache never holds a release without its indexes.
	if !c.Offline {
		err = c.Cache.Keep(string(s.id()), text)
	}
	return indexes, err
}

// releaseText returns the signed text of the suite's release file, and the
// first mirror that has one.
func (c *Client) releaseText(ctx context.Context, s suite) ([]byte, mirror, error) {
	if c.Offline {
		path, ok := c.Cache.Recall(string(s.id()))
		if !ok {
			return nil, mirror{}, errOffline
		}
		text, err := os.ReadFile(path)
		return text, mirror{}, err
	}
	mirrors, err := c.Mirrors.of(s.Repository)
	if err != nil {
		return nil, mirror{}, err
	}
	var missing error
	for _, m := range mirrors {
		text, err := fetchRelease(ctx, join(m.address, s.dir()), s.Key)
		if !errors.Is(err, errNotFound) {
			return text, m, err
		}
		if missing == nil {
			missing = err
		}
	}
	return nil, mirror{}, hint.Wrap(missing, "%s", missingSuiteRemedy(s.Archive))
}

// fetchRelease takes InRelease from dir, or else the older pair of Release and
// Release.gpg, which is all that some flat repositories have.
func fetchRelease(ctx context.Context, dir string, key []byte) ([]byte, error) {
	signed, missing := fetchText(ctx, join(dir, "InRelease"))
	if missing == nil {
		return verifyInline(signed, key)
	} else if !errors.Is(missing, errNotFound) {
		return nil, missing
	}
	text, err := fetchText(ctx, join(dir, "Release"))
	if errors.Is(err, errNotFound) {
		return nil, missing
	} else if err != nil {
		return nil, err
	}
	signature, err := fetchText(ctx, join(dir, "Release.gpg"))
	if errors.Is(err, errNotFound) {
		return nil, errUnsigned
	} else if err != nil {
		return nil, err
	}
	return text, verifyDetached(text, signature, key)
}

// readIndex reads the Packages file in dir, in the first form that the release
// lists and the mirror at base has.
func (c *Client) readIndex(ctx context.Context, base string, r *release, dir string) (*index, error) {
	derive := c.Cache.Derive
	if c.Reindex {
		derive = c.Cache.Remember
	}
	var missing error
	for _, compression := range compressions {
		name := path.Join(dir, "Packages"+compression)
		want, listed := r.files[name]
		if !listed {
			continue
		}
		addresses := []string{join(base, name)}
		if r.byHash { // which a new publication cannot change under us
			algorithm, hex := want.digest.Split()
			addresses = append([]string{join(base, path.Join(dir, "by-hash", strings.ToUpper(algorithm), hex))}, addresses...)
		}
		condensed, err := derive(condensedFormat+" "+string(want.digest), func(w io.Writer) error {
			download, ok := c.Cache.Get(want.digest)
			if !ok && c.Offline {
				return errOffline
			} else if !ok {
				var err error
				if download, err = c.fetchBlob(ctx, want, addresses, io.Discard); err != nil {
					return err
				}
			}
			return condenseFile(ctx, w, download, compression)
		})
		if err == nil {
			return loadIndex(condensed)
		} else if !errors.Is(err, errNotFound) && !errors.Is(err, errOffline) {
			return nil, err
		}
		if missing == nil {
			missing = err
		}
	}
	return nil, missing
}
