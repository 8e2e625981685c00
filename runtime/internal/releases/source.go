package releases

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/release"
)

// The linker sets these in a released binary. The key is its PEM text's base64.
var stampedURL, stampedKey string

// ErrNoSource is matched by the error for a binary that was not stamped with a
// release, when nothing else names one either.
var ErrNoSource = errors.New("no release of the guest images is set")

const noSourceHint = `build the images with "imgbuild all" and pass "--images dist", ` +
	`or fetch a release with "runtime pull --from URL --key cosign.pub"`

// A Source says where releases are published, and who signs them. A field that
// is empty is taken from the last [Cache.Pull] that was given it as an
// override, or else from the binary's stamp.
type Source struct {
	// URL is an HTTP or HTTPS URL, or a directory.
	URL string `json:"url,omitempty"`
	// Key is the public key: a path, env://NAME or PEM text.
	Key string `json:"key,omitempty"`
}

func (s Source) or(fallback Source) Source {
	return Source{cmp.Or(s.URL, fallback.URL), cmp.Or(s.Key, fallback.Key)}
}

func stamped() Source {
	if stampedKey == "" {
		return Source{URL: stampedURL}
	}
	return Source{stampedURL, "-----BEGIN PUBLIC KEY-----\n" + stampedKey + "\n-----END PUBLIC KEY-----\n"}
}

// A publisher is a Source with its key loaded. The cache follows one line of
// releases for each key, wherever they come from, so it may lack the URL.
type publisher struct {
	url string
	key release.Key
}

func (s Source) load() (publisher, error) {
	switch {
	case s == Source{}:
		return publisher{}, hint.Wrap(ErrNoSource, noSourceHint)
	case s.Key == "":
		return publisher{}, hint.Wrap(errors.New("cannot check the release: no public key is set"),
			`pass the publisher's cosign.pub to "runtime pull --key", or set release.key in the config`)
	}
	key, err := release.LoadKey(s.Key)
	return publisher{s.URL, key}, err
}

func (c *Cache) resolve(source Source) (publisher, error) {
	remembered, err := c.remembered()
	if err != nil {
		return publisher{}, err
	}
	return source.or(remembered).or(c.stamp).load()
}

type defaultSource struct {
	Format int `json:"format"`
	Source
}

func (c *Cache) remembered() (Source, error) {
	var d defaultSource
	_, err := readRecord(filepath.Join(c.dir, "default.json"), &d)
	return d.Source, err
}

func (c *Cache) remember(source Source) error {
	return writeRecord(filepath.Join(c.dir, "default.json"), defaultSource{recordFormat, source})
}
