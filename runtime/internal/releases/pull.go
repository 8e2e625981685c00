package releases

import (
	"context"
	"strings"

	"github.com/hatchery/hatchery/release"
)

// PullOptions are the arguments of [Cache.Pull].
type PullOptions struct {
	// Source is the config's. It holds for that config alone.
	Source Source
	// Override is the command line's. It comes before Source, and if there is
	// no Source, later calls keep to it, until a Pull without it goes back to
	// the binary's stamp.
	Override Source
	// Images are the names of the root filesystems to fetch, such as [Base].
	Images []string
	// AllowOlder lets the release replace a newer one.
	AllowOlder bool
}

// Pulled is the outcome of a [Cache.Pull].
type Pulled struct {
	Version string `json:"version"`
	From    string `json:"from"`
	// Files are those of the release that the cache now holds.
	Files []File `json:"files"`
	release.Transfer
	// Changed is false if the cache had this release and all of those files.
	Changed bool `json:"changed"`
}

// Pull brings the cache up to date with a source. It fetches the named images,
// the release's kernel and initrd, and the new version of all that is cached of
// the release before. It also fetches again any of these that are damaged.
func (c *Cache) Pull(ctx context.Context, opts PullOptions) (Pulled, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return Pulled{}, err
	}
	defer unlock()
	remembered, err := c.remembered()
	if err != nil {
		return Pulled{}, err
	}
	configured := opts.Source != Source{}
	if !configured && opts.Override == (Source{}) && c.stamp.URL != "" {
		remembered = Source{}
	}
	chosen := opts.Override.or(opts.Source).or(remembered)
	from, err := chosen.or(c.stamp).load()
	if err != nil {
		return Pulled{}, err
	}
	req := request{optional: Want{Kernel: true, Initrd: true}.names(), allowOlder: opts.AllowOlder, rehash: true}
	for _, image := range opts.Images {
		req.required = append(req.required, strings.TrimSuffix(image, imageSuffix)+imageSuffix)
	}
	pulled, err := c.update(ctx, from, req)
	if err != nil || configured {
		return pulled, err
	}
	// What is remembered must not depend on this process's directory or environment.
	if chosen.Key != "" {
		chosen.Key = from.key.String()
	}
	if chosen.URL != "" && !strings.Contains(chosen.URL, "://") {
		chosen.URL = pulled.From
	}
	return pulled, c.remember(chosen)
}
