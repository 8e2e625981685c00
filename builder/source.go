package builder

import (
	"github.com/hatchery/hatchery/builder/internal/cache"
)

// A Source says where packages come from. Builds that share one read each
// index only once. Its fields must not change after its first use.
type Source struct {
	// Mirror is the address of the distribution's archive.
	Mirror string
	// SecurityMirror is the address of Debian's security archive.
	SecurityMirror string
	// CacheDir holds the downloads. By default it is in [os.UserCacheDir].
	CacheDir string
	// Offline forbids the network: all must be in the cache.
	Offline bool
}

func (s *Source) cache() (*cache.Cache, error) { return cache.Open(s.CacheDir) }
