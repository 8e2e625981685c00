package blueprint

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/share"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/trust"
)

// A Share is a host directory and its place in the guest.
type Share struct {
	Dir      string `json:"dir"`
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only"`
}

// Holds reports whether the guest path lies below the share's.
func (s Share) Holds(guestPath string) bool { return strings.HasPrefix(guestPath, s.Path+"/") }

// ExtraPath is where the guest sees the further directory of that name.
func ExtraPath(name string) string { return path.Join("/mnt", name) }

// Resolve checks that the share may be served beside the others, and returns
// it with its exact directory.
func (s Share) Resolve(in store.Store, others []Share) (Share, error) {
	if err := trust.CheckPath(in, s.Dir, writable(others)...); err != nil {
		return s, err
	}
	var err error
	s.Dir, err = share.Resolve(s.Dir, in.Dir)
	return s, err
}

func writable(shares []Share) (dirs []string) {
	for _, s := range shares {
		if !s.ReadOnly {
			dirs = append(dirs, s.Dir)
		}
	}
	return dirs
}

func resolveShares(o Options) ([]Share, error) {
	shares := []Share{{Dir: o.Context.Directory, Path: protocol.Workspace}}
	for _, extra := range o.Context.AdditionalDirectories {
		shares = append(shares, Share{extra.Path, ExtraPath(extra.Name), extra.ReadOnly})
	}
	for i, s := range shares {
		if slices.Contains(o.Context.Sandbox.PersistentPaths, s.Path) {
			return nil, hint.Wrap(fmt.Errorf("the persistent path %s would hide the share there", s.Path),
				"take it out of sandbox.persistent_paths: a share's files are on the host, and last anyway")
		}
		if o.DryRun && config.IsForeign(s.Dir) {
			continue
		}
		var err error
		if shares[i], err = s.Resolve(o.State.Store, shares); err != nil {
			return nil, err
		}
	}
	return shares, nil
}
