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

// Recall returns the path of what was last remembered or kept under key, if it
// is there and intact.
func (c *Cache) Recall(key string) (path string, ok bool) {
	digest, err := os.ReadFile(c.keyPath(key))
	if err != nil {
		return "", false
	}
	if path, ok = c.made().Get(Digest(digest)); ok {
		return path, true
	}
	return c.Get(Digest(digest))
}

// Remember stores what fill writes under key, and returns its path. If fill
// fails, the key keeps what it had. What is not recalled for two weeks is forgotten.
func (c *Cache) Remember(key string, fill func(io.Writer) error) (string, error) {
	digest, err := c.made().store("", fill)
	if err == nil {
		err = c.point(key, digest)
	}
	if err != nil {
		return "", err
	}
	return c.made().path(digest), nil
}

// Keep stores a download under key, for good.
func (c *Cache) Keep(key string, content []byte) error {
	digest, err := c.store("", filling(content))
	if err != nil {
		return err
	}
	return c.point(key, digest)
}

func (c *Cache) point(key string, digest Digest) error {
	partial, err := c.writePartial(filling([]byte(digest)))
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	return c.publish(partial, c.keyPath(key), func() bool {
		current, _ := os.ReadFile(c.keyPath(key))
		return Digest(current) == digest
	})
}

func filling(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// Derive is [Cache.Recall], or failing that [Cache.Remember]. The key must
// name all that the result depends on, the version of its format included.
func (c *Cache) Derive(key string, fill func(io.Writer) error) (string, error) {
	if path, ok := c.Recall(key); ok {
		return path, nil
	}
	return c.Remember(key, fill)
}
