package builder

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/builder/internal/apt"
	"github.com/hatchery/hatchery/builder/internal/cache"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/recipes"
)

// earliestEpoch serves packages that give no time. Zero would not do: in
// /etc/shadow it means that a password must be changed, and zip cannot store it.
var earliestEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// A Layer is what one recipe of a chain adds to its parent.
type Layer struct {
	Recipe *recipes.Recipe
	// Debs are the layer's own packages, sorted by name. One that an earlier
	// layer has too is an upgrade.
	Debs []Deb
	// Epoch is the time of the layer's build: the lock's epoch, or else the
	// time when the newest package of this and the earlier layers was made.
	Epoch time.Time
}

// Fetch downloads the lock's packages, but for those that the cache holds,
// and returns them by layer, the oldest first. It reads no index.
func Fetch(ctx context.Context, recipe *recipes.Recipe, lock *Lock, source *Source) ([]Layer, error) {
	if err := lock.Fits(recipe); err != nil {
		return nil, err
	}
	client, err := source.client()
	if err != nil {
		return nil, err
	}
	debs, err := findCached(ctx, client.Cache, lock.Packages)
	if err != nil {
		return nil, err
	}
	if err := downloadMissing(ctx, client, recipe.Repositories, debs); err != nil {
		return nil, err
	}
	var layers []Layer
	epoch := earliestEpoch
	for position, r := range recipe.Layers() {
		own := slices.DeleteFunc(slices.Clone(debs), func(d Deb) bool { return d.Layer != position })
		slices.SortFunc(own, func(a, b Deb) int { return strings.Compare(a.Name, b.Name) })
		epoch = lock.epochOf(own, epoch)
		layers = append(layers, Layer{r, own, epoch})
	}
	return layers, nil
}

// epochOf returns the time at which debs are taken to be installed, on a system
// that is from the time since.
func (l *Lock) epochOf(debs []Deb, since time.Time) time.Time {
	if l.Epoch != nil {
		return time.Unix(*l.Epoch, 0).UTC()
	}
	for _, d := range debs {
		if made := d.made(); made.After(since) {
			since = made
		}
	}
	return since
}

// findCached leaves File empty where the cache has no intact copy.
func findCached(ctx context.Context, c *cache.Cache, packages []LockedPackage) ([]Deb, error) {
	debs := make([]Deb, len(packages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range packages {
		group.Go(func() error {
			if ctx.Err() == nil {
				file, _ := c.Get(cache.Digest(p.Digest))
				debs[i] = Deb{p, file}
			}
			return ctx.Err()
		})
	}
	return debs, group.Wait()
}

func downloadMissing(ctx context.Context, client *apt.Client, repositories []recipes.Repository, debs []Deb) error {
	var missing []*Deb
	var total int64
	for i := range debs {
		if d := &debs[i]; d.File == "" {
			missing, total = append(missing, d), total+d.Size
		}
	}
	if len(missing) == 0 {
		return nil
	}
	// The largest go first, so that none of them is left to run alone at the end.
	slices.SortStableFunc(missing, func(a, b *Deb) int { return cmp.Compare(b.Size, a.Size) })
	step := progress.StartBytes(ctx, fmt.Sprintf("Downloading %s (%s)", english.Plural(len(missing), "package", ""), bytesize.Format(total)), total)
	defer step.Done()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(apt.ParallelDownloads)
	for _, d := range missing {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			d.File, err = client.Download(ctx, repositories[d.Repository], apt.File{
				Name: d.Name, Version: d.Version, Architecture: d.Architecture, Path: d.Path, Size: d.Size, Digest: cache.Digest(d.Digest),
			}, step)
			return err
		})
	}
	return group.Wait()
}
