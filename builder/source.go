package builder

import (
	"os"
	"strings"
	"sync"

	"github.com/hatchery/hatchery/builder/internal/apt"
	"github.com/hatchery/hatchery/builder/internal/cache"
)

// A Source says where packages come from. Builds that share one read each
// index only once. Its fields must not change after its first use.
type Source struct {
	// Mirror is the address of the distribution's archive. By default it is the
	// one in this machine's apt configuration, or else the snapshot service.
	Mirror string
	// SecurityMirror is the address of Debian's security archive. By default
	// it follows from the mirror.
	SecurityMirror string
	// SnapshotMirror stands in for Debian's snapshot service, which also has
	// the locked packages that have left the mirrors.
	SnapshotMirror string
	// CacheDir holds the downloads. By default it is in [os.UserCacheDir].
	CacheDir string
	// Offline forbids the network: all must be in the cache.
	Offline bool
	// Reindex parses the downloaded indexes anew, rather than reusing the result.
	Reindex bool

	once   sync.Once
	opened *apt.Client
	err    error
}

func (s *Source) client() (*apt.Client, error) {
	s.once.Do(func() {
		s.opened = &apt.Client{Offline: s.Offline, Reindex: s.Reindex, Mirrors: apt.Mirrors{
			Main:     strings.TrimSpace(s.Mirror),
			Security: strings.TrimSpace(s.SecurityMirror),
			Snapshot: strings.TrimSpace(s.SnapshotMirror),
			Host:     os.DirFS("/"),
		}}
		if s.err = s.opened.Mirrors.Check(); s.err == nil {
			s.opened.Cache, s.err = cache.Open(s.CacheDir)
		}
	})
	return s.opened, s.err
}

func (s *Source) cache() (*cache.Cache, error) {
	client, err := s.client()
	return client.Cache, err
}
