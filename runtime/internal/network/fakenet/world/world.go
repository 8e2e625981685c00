// Package world is the half of package fakenet that stands in for the host.
// It imports nothing that the runtime does not, so that it can be in place
// before a test binary turns into a supervisor.
package world

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"

	"github.com/hatchery/hatchery/internal/atomicfile"
)

// A World is names and servers. It lives in a file, so that a test can change
// it under a supervisor in another process.
type World struct {
	path string
	mu   sync.Mutex
}

// State is what a [World] holds.
type State struct {
	Names map[string][]netip.Addr
	TXT   map[string][]string
	MX    map[string][]*net.MX
	SRV   map[string][]*net.SRV
	// Servers maps the "address:port" that is dialled to a port on 127.0.0.1.
	Servers map[string]uint16
	// Own are the host's addresses.
	Own     []netip.Addr
	Offline bool
}

// Open returns the world in a file. If there is no file yet, it is empty.
func Open(path string) *World { return &World{path: path} }

func (w *World) load() (State, error) {
	state := State{Names: map[string][]netip.Addr{}, Servers: map[string]uint16{}}
	w.mu.Lock()
	defer w.mu.Unlock()
	text, err := os.ReadFile(w.path)
	if errors.Is(err, os.ErrNotExist) {
		return state, nil
	} else if err != nil {
		return state, err
	}
	err = json.Unmarshal(text, &state)
	return state, err
}

// Edit changes the world. Only one goroutine may do so at a time.
func (w *World) Edit(edit func(*State)) error {
	state, err := w.load()
	if err != nil {
		return err
	}
	edit(&state)
	text, err := json.Marshal(state)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return atomicfile.WriteFile(w.path, text, 0o600)
}

// Dial connects to the server that was placed at address.
func (w *World) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	state, err := w.load()
	if err != nil {
		return nil, err
	}
	port, ok := state.Servers[address]
	if !ok || state.Offline {
		return nil, errors.New("nothing answers at " + address)
	}
	return new(net.Dialer).DialContext(ctx, network, netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port).String())
}

// Addresses returns [State.Own].
func (w *World) Addresses() ([]netip.Addr, error) {
	state, err := w.load()
	return state.Own, err
}

func lookUp[T any](w *World, name string, table func(State) map[string][]T) ([]T, error) {
	state, err := w.load()
	records, found := table(state)[name]
	switch {
	case err != nil:
		return nil, err
	case state.Offline:
		return nil, &net.DNSError{Name: name, Err: "network is unreachable", IsTemporary: true}
	case !found:
		return nil, &net.DNSError{Name: name, Err: "no such host", IsNotFound: true}
	}
	return records, nil
}

// LookupNetIP is as [net.Resolver]'s.
func (w *World) LookupNetIP(_ context.Context, _, name string) ([]netip.Addr, error) {
	return lookUp(w, name, func(s State) map[string][]netip.Addr { return s.Names })
}

// LookupMX is as [net.Resolver]'s.
func (w *World) LookupMX(_ context.Context, name string) ([]*net.MX, error) {
	return lookUp(w, name, func(s State) map[string][]*net.MX { return s.MX })
}

// LookupSRV is as [net.Resolver]'s, given no service.
func (w *World) LookupSRV(_ context.Context, _, _, name string) (string, []*net.SRV, error) {
	records, err := lookUp(w, name, func(s State) map[string][]*net.SRV { return s.SRV })
	return name, records, err
}

// LookupTXT is as [net.Resolver]'s.
func (w *World) LookupTXT(_ context.Context, name string) ([]string, error) {
	return lookUp(w, name, func(s State) map[string][]string { return s.TXT })
}
