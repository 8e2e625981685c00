package releases

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/runtime/internal/seal"
)

// A request says what an update is to fetch.
type request struct {
	// The release must have the required files, and may lack the optional ones.
	required, optional []string
	allowOlder         bool
	// rehash reads the cached files, rather than trust their seals.
	rehash bool
}

// update makes the publisher's release the current one. The caller holds the lock.
func (c *Cache) update(ctx context.Context, from publisher, req request) (Pulled, error) {
	if from.url == "" {
		return Pulled{}, hint.Wrap(fmt.Errorf("%w: there is a key, but no URL", ErrNoSource),
			`pass a URL or directory to "runtime pull --from", or set release.url in the config`)
	}
	previous, err := c.current(from.key)
	if err != nil {
		return Pulled{}, err
	}
	rel, err := release.Open(ctx, from.url, from.key)
	if err != nil {
		return Pulled{}, err
	}
	files, err := c.choose(rel.Manifest, previous, req)
	if err != nil {
		return Pulled{}, fmt.Errorf("cannot use release %s from %s: %w", rel.Manifest.Version, rel.Location(), err)
	}
	var missing []File
	for _, f := range files {
		good := seal.Renew(ctx, f.Path, f.SHA256) && (!req.rehash || check(ctx, f) == nil)
		if _, err := os.Stat(f.Path); !good && err == nil && ctx.Err() == nil {
			progress.Notef(ctx, "The cached %s is damaged; fetching it again", f.Name)
		}
		if !good {
			missing = append(missing, f)
		}
	}
	pulled := Pulled{Version: rel.Manifest.Version, From: rel.Location(), Files: files}
	pulled.Changed = len(missing) > 0 || previous == nil || previous.Manifest.Version != pulled.Version
	if pulled.Transfer, err = c.download(ctx, rel, missing); err != nil {
		return Pulled{}, err
	}
	return pulled, writeRecord(c.recordPath(from.key), record{recordFormat, rel.Location(), rel.Manifest})
}

// choose returns the files of m that the cache is to hold, or why it must not
// move to m.
func (c *Cache) choose(m release.Manifest, previous *record, req request) ([]File, error) {
	if previous != nil && m.OlderThan(previous.Manifest) && !req.allowOlder {
		return nil, hint.Wrap(fmt.Errorf("it is older than the cached release %s", previous.Manifest.Version),
			`if you mean to go back, run "runtime pull --allow-older"`)
	}
	for _, name := range req.required {
		if _, ok := m.Find(name); !ok {
			return nil, lacks(m, name)
		}
	}
	var files []File
	for _, f := range slices.Concat(m.Assets, m.Images) {
		wanted := slices.Contains(req.required, f.Name) || slices.Contains(req.optional, f.Name)
		if !wanted && previous != nil {
			// What boots without a network now must still do so afterwards.
			old, _ := c.cached(previous.Manifest, f.Name)
			_, err := os.Stat(old.Path)
			wanted = err == nil
		}
		if !wanted {
			continue
		}
		if f.Name == initrdName && m.Protocol != protocol.Version {
			return nil, hint.Wrap(fmt.Errorf("its guest agent speaks protocol %d, and this runtime speaks %d", m.Protocol, protocol.Version),
				"install the runtime that came with that release")
		}
		files = append(files, c.file(f))
	}
	return files, nil
}

func lacks(m release.Manifest, name string) error {
	err := errors.New("it has no " + name)
	if !strings.HasSuffix(name, imageSuffix) || len(m.Images) == 0 {
		return hint.Wrap(err, noSourceHint)
	}
	var names []string
	for _, image := range m.Images {
		names = append(names, strings.TrimSuffix(image.Name, imageSuffix))
	}
	return hint.Wrap(err, `its images are %s: "runtime pull --image NAME --out DIR" writes one that base_image can name`, strings.Join(names, ", "))
}
