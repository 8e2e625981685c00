// Package apt reads signed Debian archives, and chooses packages from them.
//
// A [Client] turns a recipe's repositories into a [Catalog], [Resolve] picks a
// consistent set of packages from that, and [Client.Download] fetches each.
// Trust runs in one line: a pinned key signs the release file, which has the
// digests of the indexes, which have the digests of the packages.
package apt

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/builder/internal/cache"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/recipes"
)

// A Client reads repositories through a cache. It reads each suite once, and
// so shows all its callers the same state of the archive. It is safe for
// concurrent use.
type Client struct {
	Cache   *cache.Cache
	Mirrors Mirrors
	// Offline makes the client answer from the cache alone.
	Offline bool
	// Reindex makes it parse each index anew, rather than take the result from the cache.
	Reindex bool

	mu     sync.Mutex
	suites map[suiteID][]*index
}

// A suite is one signed directory of a repository.
type suite struct {
	recipes.Repository
	name         string
	architecture string
}

// A suiteID holds all that decides which indexes a suite has, and whether they
// are trusted. It leaves out the mirror: all of them serve the same archive.
type suiteID string

func (s suite) id() suiteID {
	return suiteID(fmt.Sprintf("suite %q %q %q %q %q %x", s.Archive, s.URL, s.name, s.Components, s.architecture, sha256.Sum256(s.Key)))
}

func (s suite) String() string {
	if s.Archive != "" {
		return fmt.Sprintf("%q of the %s archive", s.name, s.Archive)
	}
	return fmt.Sprintf("%q of %s", s.name, redacted(s.URL))
}

// Catalog returns the packages that the repositories offer to an architecture.
func (c *Client) Catalog(ctx context.Context, repositories []recipes.Repository, architecture string) (*Catalog, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var unread []suite
	for _, repository := range repositories {
		for _, name := range repository.Suites {
			if s := (suite{repository, name, architecture}); c.suites[s.id()] == nil {
				unread = append(unread, s)
			}
		}
	}
	if err := c.readSuites(ctx, unread); err != nil {
		return nil, err
	}
	catalog := &Catalog{architecture: architecture, parsed: map[string][]*Package{}}
	for position, repository := range repositories {
		for _, name := range repository.Suites {
			for _, index := range c.suites[suite{repository, name, architecture}.id()] {
				catalog.shelves = append(catalog.shelves, shelf{index, position})
			}
		}
	}
	return catalog, nil
}

func (c *Client) readSuites(ctx context.Context, suites []suite) error {
	if len(suites) == 0 {
		return nil
	}
	step := progress.Start(ctx, "Reading package indexes", int64(len(suites)))
	defer step.Done()
	// One failure cancels no other suite, so that the same one is reported each time.
	var group errgroup.Group
	group.SetLimit(ParallelDownloads)
	indexes, errs := make([][]*index, len(suites)), make([]error, len(suites))
	for i, s := range suites {
		group.Go(func() error {
			defer step.Add(1)
			indexes[i], errs[i] = c.readSuite(ctx, s)
			return nil
		})
	}
	_ = group.Wait()
	if c.suites == nil {
		c.suites = map[suiteID][]*index{}
	}
	for i, s := range suites {
		if errs[i] != nil {
			return fmt.Errorf("cannot read the suite %s: %w", s, errs[i])
		}
		c.suites[s.id()] = indexes[i]
	}
	return nil
}

// A File is a package's .deb, as an index or a lock describes it.
type File struct {
	Name, Version, Architecture string
	// Path is relative to the repository.
	Path   string
	Size   int64
	Digest cache.Digest
}

// Download fetches a package into the cache, and returns its path there. It
// writes the bytes to counter too, as they arrive.
func (c *Client) Download(ctx context.Context, repository recipes.Repository, f File, counter io.Writer) (string, error) {
	path, err := c.download(ctx, repository, f, counter)
	if err != nil {
		return "", fmt.Errorf("cannot download %s %s: %w", f.Name, f.Version, err)
	}
	return path, nil
}

func (c *Client) download(ctx context.Context, repository recipes.Repository, f File, counter io.Writer) (string, error) {
	if c.Offline {
		return "", errOffline
	}
	mirrors, err := c.Mirrors.of(repository)
	if err != nil {
		return "", err
	}
	var addresses []string
	for _, m := range mirrors {
		addresses = append(addresses, join(m.address, f.Path))
	}
	want := blob{f.Size, f.Digest}
	path, err := c.fetchBlob(ctx, want, addresses, counter)
	if !errors.Is(err, errNotFound) {
		return path, err
	}
	if isDebian(repository.Archive) {
		progress.Notef(ctx, "%s %s is not on the mirror: asking the snapshot service", f.Name, f.Version)
		addresses, again := c.Mirrors.snapshotFiles(ctx, f)
		if again == nil {
			if path, again = c.fetchBlob(ctx, want, addresses, counter); again == nil {
				return path, nil
			}
		}
		err = fmt.Errorf("%w; then %w", err, again)
	}
	return "", hint.Wrap(err, "a newer version has probably replaced it: build without a lock, or with a --cache that holds it")
}

var errOffline = hint.Wrap(errors.New("it is not in the cache, or is damaged there"), "run the command once without --offline")
