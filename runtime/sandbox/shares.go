package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
)

// A Share is a host directory that a guest sees.
type Share struct {
	// Dir is on the host, and Path in the guest.
	Dir      string `json:"dir"`
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only"`
}

func publicShares(shares []blueprint.Share) []Share {
	public := make([]Share, len(shares))
	for i, s := range shares {
		public[i] = Share(s)
	}
	return public
}

// Shares returns what the guest sees of the host now.
func (g *Guest) Shares(ctx context.Context) ([]Share, error) {
	status, err := g.call(ctx, supervisor.Request{})
	return publicShares(status.Shares), err
}

// ShareOptions are the arguments of [Guest.AddShare].
type ShareOptions struct {
	// Name is the share's under /mnt. The default is the directory's own.
	Name     string
	Writable bool
}

// AddShare shows a host directory to the guest until that stops.
func (g *Guest) AddShare(ctx context.Context, dir string, options ShareOptions) (Share, error) {
	host := g.context.host
	dir = host.absolute(dir)
	share, err := blueprint.Share{Dir: dir, ReadOnly: !options.Writable}.Resolve(host.store, nil)
	if err != nil {
		return Share{}, err
	}
	name := cmp.Or(options.Name, filepath.Base(dir))
	if name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
		return Share{}, hint.Wrap(fmt.Errorf("cannot name a share %q", name), "give --name a single name, such as data")
	}
	share.Path = blueprint.ExtraPath(name)
	_, err = g.call(ctx, supervisor.Request{AddShare: &share})
	return Share(share), err
}

// RemoveShare takes a share away at once, even from processes that are using
// it. It is given by its path in the guest, or by its name under /mnt.
func (g *Guest) RemoveShare(ctx context.Context, name string) error {
	if !path.IsAbs(name) {
		name = blueprint.ExtraPath(name)
	}
	_, err := g.call(ctx, supervisor.Request{RemoveShare: path.Clean(name)})
	return err
}

// GuestPath returns where the guest sees an existing host path, and false if
// that lay in none of its shares when g was opened.
func (g *Guest) GuestPath(hostPath string) (guestPath string, ok bool) {
	resolved, err := filepath.EvalSymlinks(g.context.host.absolute(hostPath))
	if err != nil {
		return "", false
	}
	longest := 0
	for _, share := range g.status.Shares {
		if rest, err := filepath.Rel(share.Dir, resolved); err == nil && filepath.IsLocal(rest) && len(share.Dir) > longest {
			guestPath, longest = path.Join(share.Path, filepath.ToSlash(rest)), len(share.Dir)
		}
	}
	return guestPath, longest > 0
}
