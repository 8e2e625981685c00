package apt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/hatchery/hatchery/recipes"
)

// snapshotService keeps every state that Debian's archives have been in.
const snapshotService = "https://snapshot.debian.org"

// snapshotPath matches an address that ends in a moment, as a snapshot's does.
var snapshotPath = regexp.MustCompile(`/\d{8}T\d{6}Z$`)

func (m Mirrors) snapshot() string {
	return strings.TrimRight(cmp.Or(m.Snapshot, snapshotService), "/")
}

// snapshotNow returns the address of the archive's latest state: the service
// answers for any moment with the last one before it.
func (m Mirrors) snapshotNow(archive recipes.Archive) string {
	return join(m.snapshot(), path.Join("archive", string(archive), time.Now().UTC().Format("20060102T150405Z")))
}

// snapshotFiles returns the addresses of a package that has left the pool. It
// asks by name and version, which spares the lock a date. The answer need not
// be trusted, as the lock's digest judges the file.
func (m Mirrors) snapshotFiles(ctx context.Context, f File) ([]string, error) {
	query := join(m.snapshot(), path.Join("mr/binary", f.Name, f.Version, "binfiles"))
	text, err := fetchText(ctx, query)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Result []struct{ Architecture, Hash string }
	}
	if err := json.Unmarshal(text, &answer); err != nil {
		return nil, fmt.Errorf("cannot understand %s: %w", redacted(query), err)
	}
	var addresses []string
	for _, file := range answer.Result {
		if file.Architecture == f.Architecture {
			addresses = append(addresses, join(m.snapshot(), path.Join("file", file.Hash)))
		}
	}
	if addresses == nil {
		return nil, fmt.Errorf("%s lists no file for %s", redacted(query), f.Architecture)
	}
	return addresses, nil
}
