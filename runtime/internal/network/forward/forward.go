// Package forward carries connections from ports on the host's loopback into
// a guest.
package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/network/relay"
)

// A Dial connects to a port on the guest's loopback. Its connections have a
// CloseWrite method.
type Dial func(ctx context.Context, port uint16) (net.Conn, error)

// A Set is one guest's forwards. It is safe for concurrent use.
type Set struct {
	dial Dial

	mu       sync.Mutex
	forwards map[uint16]forward // by host port; nil once closed
}

type forward struct {
	config.Port
	listener net.Listener
	cut      context.CancelFunc
}

// New returns an empty set.
func New(dial Dial) *Set {
	return &Set{dial: dial, forwards: map[uint16]forward{}}
}

// Add listens on 127.0.0.1, and returns the forward as made: a host port of 0
// becomes a free one. Adding a forward that is there already changes nothing.
func (s *Set) Add(port config.Port) (config.Port, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch old, taken := s.forwards[port.Host]; {
	case s.forwards == nil:
		return port, fmt.Errorf("cannot forward port %d: the guest has stopped", port.Host)
	case port.Guest == 0:
		return port, errors.New("cannot forward to port 0 of the guest")
	case taken && old.Port == port:
		return port, nil
	case taken:
		return port, hint.Wrap(fmt.Errorf("cannot forward port %d: it already leads to port %d of the guest", port.Host, old.Guest),
			`remove that forward with "runtime forward rm", or choose another host port`)
	}
	loopback := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port.Host)
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(loopback))
	if err != nil {
		return port, hint.Wrap(fmt.Errorf("cannot forward port %d: %w", port.Host, err),
			"choose another host port, or stop the program that holds this one")
	}
	port.Host = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	ctx, cut := context.WithCancel(context.Background())
	s.forwards[port.Host] = forward{port, listener, cut}
	go s.accept(ctx, listener, port.Guest)
	return port, nil
}

func (s *Set) accept(ctx context.Context, listener net.Listener, port uint16) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors, for now
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			server, err := s.dial(ctx, port)
			if err != nil {
				relay.Abort(client)
				return
			}
			defer context.AfterFunc(ctx, func() { relay.Abort(client); relay.Abort(server) })()
			relay.Join(client, server)
		}()
	}
}

// Remove frees a host port, and cuts the connections that came through it.
func (s *Set) Remove(hostPort uint16) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, ok := s.forwards[hostPort]
	if !ok {
		return hint.Wrap(fmt.Errorf("cannot remove the forward of port %d: there is none", hostPort),
			`"runtime forward ls" lists the forwards`)
	}
	delete(s.forwards, hostPort)
	return f.close()
}

func (f forward) close() error {
	f.cut()
	return f.listener.Close()
}

// List returns the forwards, sorted by host port.
func (s *Set) List() []config.Port {
	s.mu.Lock()
	defer s.mu.Unlock()
	ports := make([]config.Port, 0, len(s.forwards))
	for _, f := range s.forwards {
		ports = append(ports, f.Port)
	}
	slices.SortFunc(ports, func(a, b config.Port) int { return cmp.Compare(a.Host, b.Host) })
	return ports
}

// Close removes every forward, and refuses new ones.
func (s *Set) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.forwards {
		err = errors.Join(err, f.close())
	}
	s.forwards = nil
	return err
}
