// Package fakenet gives tests an internet that consists of their own servers
// on loopback. Whatever a test or its guest asks for, nothing else is dialled.
package fakenet

import (
	"net"
	"net/netip"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet/world"
)

// A World is names and servers, which a test can change.
type World struct{ *world.World }

// State is what a [World] holds.
type State = world.State

// Open returns the world in a file. If there is no file yet, it is empty.
func Open(path string) *World { return &World{world.Open(path)} }

// Change edits the world. Only one goroutine may do so at a time.
func (w *World) Change(t testing.TB, edit func(*State)) {
	t.Helper()
	if err := w.Edit(edit); err != nil {
		t.Fatal(err)
	}
}

// Name makes name resolve to addrs.
func (w *World) Name(t testing.TB, name string, addrs ...string) {
	t.Helper()
	w.Change(t, func(s *State) {
		s.Names[name] = nil
		for _, addr := range addrs {
			s.Names[name] = append(s.Names[name], netip.MustParseAddr(addr))
		}
	})
}

// Place puts a server that listens on 127.0.0.1 at each "address:port".
func (w *World) Place(t testing.TB, server net.Addr, at ...string) {
	t.Helper()
	w.Change(t, func(s *State) {
		for _, address := range at {
			s.Servers[address] = netip.MustParseAddrPort(server.String()).Port()
		}
	})
}
