package builder

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// CacheUsage says how many bytes the cache holds.
type CacheUsage struct {
	Dir string `json:"dir"`
	// Built is what can be made again without the network: finished trees,
	// decompressed packages and parsed indexes.
	Built     int64 `json:"built"`
	Downloads int64 `json:"downloads"`
}

// CacheUsage measures the cache.
func (s *Source) CacheUsage() (CacheUsage, error) { return s.PruneCache(math.MaxInt64) }

// PruneCache removes files until the cache holds at most keep bytes, and says
// what is left. What was built goes before any download, and of each kind the
// least recently used first. A build that is running may then fail, but cannot
// give other bytes.
func (s *Source) PruneCache(keep int64) (CacheUsage, error) {
	c, err := s.cache()
	if err != nil {
		return CacheUsage{}, err
	}
	usage := CacheUsage{Dir: c.Dir()}
	files := slices.Concat(listCache(c.Dir(), "made/sha256/*", &usage.Built), listCache(c.Dir(), "sha[0-9]*/*", &usage.Downloads))
	for _, f := range files {
		if usage.Built+usage.Downloads <= keep {
			break
		}
		if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return CacheUsage{}, fmt.Errorf("cannot prune the cache: %w", err)
		}
		*f.total -= f.Size()
	}
	return usage, nil
}

type cacheFile struct {
	fs.FileInfo
	path  string
	total *int64 // what its size counts towards
}

// listCache returns the files that match, the least recently used first.
func listCache(dir, pattern string, total *int64) (files []cacheFile) {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil {
			*total += info.Size()
			files = append(files, cacheFile{info, path, total})
		}
	}
	slices.SortFunc(files, func(a, b cacheFile) int { return a.ModTime().Compare(b.ModTime()) })
	return files
}
