package releases

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/release"
)

// recordFormat is the version of the cache's own JSON files.
const recordFormat = 1

// A record names the current release under one key. Replacing it is the single
// step that switches boots to an update. It outlives the release's files, so
// that an older release is refused even by a cache that was pruned.
type record struct {
	Format   int              `json:"format"`
	From     string           `json:"from"`
	Manifest release.Manifest `json:"manifest"`
}

func (c *Cache) recordPath(key release.Key) string {
	return filepath.Join(c.dir, "keys", key.Fingerprint()+".json")
}

// current returns the record of a key, or nil if it has none.
func (c *Cache) current(key release.Key) (*record, error) {
	var r record
	if found, err := readRecord(c.recordPath(key), &r); !found {
		return nil, err
	}
	return &r, nil
}

func readRecord[T record | defaultSource](path string, into *T) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot read the image cache: %w", err)
	}
	var head struct{ Format int }
	if err = json.Unmarshal(data, &head); head.Format > recordFormat {
		return false, hint.Wrap(fmt.Errorf("cannot read %s: it has format %d, and this runtime reads format %d", path, head.Format, recordFormat),
			"use the newer runtime that wrote it")
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return false, hint.Wrap(fmt.Errorf("cannot read %s: %w", path, err), `delete that file, then run "runtime pull"`)
	}
	return true, nil
}

func writeRecord[T record | defaultSource](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = atomicfile.WriteFile(path, append(data, '\n'), 0o600) // a URL may hold a password
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
