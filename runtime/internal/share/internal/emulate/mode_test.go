package emulate

import (
	"errors"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// The rest of this package is tested through the server, on real directories.

// A cloudFS holds nothing but placeholders.
type cloudFS struct {
	hostfs.FS
	downloads int
}

func (*cloudFS) Stat(string) (wire.Attr, error) {
	return wire.Attr{Mode: defaultFile, Size: 100, Remote: true}, nil
}

func (c *cloudFS) Open(string, hostfs.Access) (hostfs.File, error) {
	c.downloads++
	return nil, errors.New("offline")
}

func TestStatDownloadsNoPlaceholder(t *testing.T) {
	cloud := &cloudFS{}
	fs, err := Over(cloud, `C:\cloud`, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if a, err := fs.Stat("build.sh"); err != nil || a.Mode != defaultFile || cloud.downloads != 0 {
		t.Errorf("mode %o, error %v, %d downloads", a.Mode, err, cloud.downloads)
	}
}
