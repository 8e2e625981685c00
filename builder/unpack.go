package builder

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/builder/internal/deb"
	"github.com/hatchery/hatchery/builder/internal/dpkg"
)

// maxDecoders bounds the memory of decompression: a decoder may need 64 MiB.
const maxDecoders = 6

// An unpacker decompresses packages into the cache, ahead of the stages that
// need them, and so while the scripts of earlier ones run.
type unpacker struct {
	*build
	debs map[*dpkg.Package]Deb
}

// describe reads the control archives of debs.
func (u *unpacker) describe(ctx context.Context, debs []Deb) ([]*dpkg.Package, error) {
	packages := make([]*dpkg.Package, len(debs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxDecoders))
	for i, d := range debs {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if packages[i], err = readControl(d); err != nil {
				return fmt.Errorf("cannot unpack the package %q: %w", d.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if u.debs == nil {
		u.debs = map[*dpkg.Package]Deb{}
	}
	for i, p := range packages {
		u.debs[p] = debs[i]
	}
	return packages, nil
}

func readControl(d Deb) (*dpkg.Package, error) {
	p, err := deb.Open(d.File)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return dpkg.NewPackage(p.Control)
}

// start sets the packages' Data, and begins the work. Stop ends it, and waits.
func (u *unpacker) start(ctx context.Context, stages []stage) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	queue := make(chan func(), len(u.debs))
	for _, s := range stages {
		for _, p := range u.largestFirst(s.packages) {
			var path string
			var err error
			done := make(chan struct{})
			p.Data = func() (string, error) { <-done; return path, err }
			queue <- func() { path, err = u.decompress(ctx, u.debs[p]); close(done) }
		}
	}
	close(queue)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxDecoders) {
		workers.Go(func() {
			for work := range queue {
				work()
			}
		})
	}
	return func() { cancel(); workers.Wait() }
}

// largestFirst keeps a large package from being left to run alone at the end.
func (u *unpacker) largestFirst(packages []*dpkg.Package) []*dpkg.Package {
	return slices.SortedFunc(slices.Values(packages), func(a, b *dpkg.Package) int { return cmp.Compare(u.debs[b].Size, u.debs[a].Size) })
}

// decompress returns the path of a package's data archive.
func (u *unpacker) decompress(ctx context.Context, d Deb) (string, error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	key := "data.tar of " + d.Digest
	if path, ok := u.recall(key); ok {
		return path, nil
	}
	return u.cache.Remember(key, func(w io.Writer) error {
		return deb.ReadData(ctx, d.File, func(data io.Reader) error {
			_, err := io.Copy(w, data)
			return err
		})
	})
}
