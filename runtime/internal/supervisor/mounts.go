package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/share"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

type servedShare struct {
	blueprint.Share
	server *share.Server
}

// mountAll goes in the order of the paths, since either kind may lie in the other.
func (m *machine) mountAll(ctx context.Context, shares []blueprint.Share, volumes []store.Volume) error {
	type mount struct {
		path string
		do   func() error
	}
	var mounts []mount
	for _, s := range shares {
		mounts = append(mounts, mount{s.Path, func() error { return m.addShare(ctx, s) }})
	}
	for _, v := range volumes {
		// What the host has at that path is for the host's own system.
		inShare := slices.ContainsFunc(shares, func(s blueprint.Share) bool { return s.Holds(v.Path) })
		mounts = append(mounts, mount{v.Path, func() error { return m.addVolume(ctx, v, inShare) }})
	}
	slices.SortFunc(mounts, func(a, b mount) int { return strings.Compare(a.path, b.path) })
	for _, mount := range mounts {
		if err := mount.do(); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) addVolume(ctx context.Context, v store.Volume, empty bool) error {
	if err := m.Call(ctx, protocol.Request{Volume: &protocol.Volume{Label: v.Label, Path: v.Path, Empty: empty}}); err != nil {
		return fmt.Errorf("cannot mount the persistent path %s: %w", v.Path, err)
	}
	return nil
}

func (m *machine) addShare(ctx context.Context, s blueprint.Share) error {
	server, err := m.openShare(s)
	if err != nil {
		return fmt.Errorf("cannot share %s: %w", s.Dir, err)
	}
	stream, err := m.Stream(ctx, protocol.Request{Share: &protocol.Share{Path: s.Path, ReadOnly: s.ReadOnly, Options: share.MountOptions}})
	if err == nil {
		go func() {
			if err := server.Serve(stream); err != nil && m.streams.Err() == nil {
				log.Printf("the share %s has ended: %v", s.Path, err)
			}
		}()
		err = m.Call(ctx, protocol.Request{Await: s.Path})
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot mount the share %s at %s: %w", s.Dir, s.Path, err), m.closeShare(s.Path))
	}
	return nil
}

func (m *machine) openShare(s blueprint.Share) (*share.Server, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := m.shareAt(s.Path); i >= 0 {
		return nil, hint.Wrap(fmt.Errorf("%s already holds %s", s.Path, m.shares[i].Dir), "choose another name with --name")
	}
	if !s.ReadOnly {
		if err := m.store.Expose(s.Dir); err != nil {
			return nil, err
		}
	}
	server, err := share.Open(share.Options{Dir: s.Dir, ReadOnly: s.ReadOnly, StateDir: m.store.SharesDir()})
	if err == nil {
		m.shares = append(m.shares, servedShare{s, server})
	}
	return server, err
}

// removeShare takes the directory away first, whatever the guest then does.
func (m *machine) removeShare(ctx context.Context, path string) error {
	if path == protocol.Workspace {
		return errors.New("cannot remove " + path + ": commands run there")
	}
	if err := m.closeShare(path); err != nil {
		return err
	}
	return m.Call(ctx, protocol.Request{Unmount: path})
}

func (m *machine) closeShare(path string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := m.shareAt(path)
	if i < 0 {
		return hint.Wrap(fmt.Errorf("there is no share at %s", path), "\"runtime share ls\" lists them")
	}
	server := m.shares[i].server
	m.shares = slices.Delete(m.shares, i, i+1)
	return server.Close()
}

func (m *machine) shareAt(path string) int {
	return slices.IndexFunc(m.shares, func(s servedShare) bool { return s.Path == path })
}

func (m *machine) listShares() (shares []blueprint.Share) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.shares {
		shares = append(shares, s.Share)
	}
	return shares
}
