package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

func (c *Cache) keyPath(key string) string {
	return filepath.Join(c.dir, "keys", fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// Recall returns the path of what was last remembered under key, if it is
// there and intact.
func (c *Cache) Recall(key string) (path string, ok bool) {
	digest, err := os.ReadFile(c.keyPath(key))
	if err != nil {
		return "", false
	}
	return c.Get(Digest(digest))
}

// Remember stores what fill writes under key, and returns its path. If fill
// fails, the key keeps what it had.
func (c *Cache) Remember(key string, fill func(io.Writer) error) (string, error) {
	digest, err := c.store("", fill)
	if err != nil {
		return "", err
	}
	partial, err := c.writePartial(func(w io.Writer) error {
		_, err := io.WriteString(w, string(digest))
		return err
	})
	if err != nil {
		return "", err
	}
	defer os.Remove(partial)
	if err := publish(partial, c.keyPath(key)); err != nil {
		// As in store: another build may have said the same, and be reading it.
		if path, _ := c.Recall(key); path != c.path(digest) {
			return "", err
		}
	}
	return c.path(digest), nil
}

// Derive is [Cache.Recall], or failing that [Cache.Remember]. The key must
// name all that the result depends on, the version of its format included.
func (c *Cache) Derive(key string, fill func(io.Writer) error) (string, error) {
	if path, ok := c.Recall(key); ok {
		return path, nil
	}
	return c.Remember(key, fill)
}
