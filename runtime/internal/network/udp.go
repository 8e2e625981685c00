package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip/header"
)

const (
	flowTimeout = 2 * time.Minute
	// A flow holds this much while it is being judged and dialled.
	maxEarlyBytes     = 128 << 10
	maxEarlyDatagrams = 64
)

type flowKey struct {
	guestPort uint16
	remote    netip.AddrPort
}

// A flow is the datagrams between a socket in the guest and one remote
// address. It has a connected socket on the host, which no one else can reach.
type flow struct {
	end context.CancelFunc

	mu         sync.Mutex
	used       time.Time
	conn       net.Conn // nil until dialled
	early      [][]byte
	earlyBytes int
}

type flowTable struct {
	mu    sync.Mutex
	flows map[flowKey]*flow
}

func (s *session) receiveUDP(ip header.IPv4) {
	udp := header.UDP(ip.Payload())
	if len(udp) < header.UDPMinimumSize || int(udp.Length()) != len(udp) {
		return
	}
	key := flowKey{udp.SourcePort(), netip.AddrPortFrom(addrOf(ip.DestinationAddress()), udp.DestinationPort())}
	if s.isDNS(key.remote) {
		s.receiveQuery(key, udp.Payload())
		return
	}
	s.flows.mu.Lock()
	f := s.flows.flows[key]
	if f == nil {
		ctx, end := context.WithCancel(s.ctx)
		f = &flow{end: end}
		s.flows.add(key, f)
		go s.serveFlow(ctx, key, f, quote(ip))
	}
	s.flows.mu.Unlock()
	f.write(udp.Payload())
}

// add makes room, if need be, by ending the flow that has been idle longest:
// UDP never says when one is over. The caller holds the lock.
func (t *flowTable) add(key flowKey, f *flow) {
	if len(t.flows) >= maxFlows {
		idlest, since := key, time.Now().Add(time.Hour)
		for k, other := range t.flows {
			if used := other.lastUsed(); used.Before(since) {
				idlest, since = k, used
			}
		}
		t.flows[idlest].end()
		delete(t.flows, idlest)
	}
	t.flows[key] = f
}

func (t *flowTable) remove(key flowKey, f *flow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f.end()
	if t.flows[key] == f {
		delete(t.flows, key)
	}
}

// serveFlow dials a flow, and passes its replies to the guest until it ends.
func (s *session) serveFlow(ctx context.Context, key flowKey, f *flow, quoted []byte) {
	defer s.flows.remove(key, f)
	to := s.names.destination("udp", key.remote)
	var conn net.Conn
	var way string
	r, err := s.route(ctx, to)
	if err == nil {
		conn, way, err = s.dial(ctx, r)
	}
	s.record(to, way, err)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		err = f.relay(conn, func(data []byte) { s.sendUDP(key, data) })
	}
	if err != nil && ctx.Err() == nil {
		s.sendUnreachable(header.ICMPv4PortUnreachable, quoted)
	}
}

// relay returns nil when the flow has been idle for flowTimeout.
func (f *flow) relay(conn net.Conn, reply func([]byte)) error {
	f.mu.Lock()
	for _, data := range f.early {
		_, _ = conn.Write(data)
	}
	f.conn, f.early, f.used = conn, nil, time.Now()
	f.mu.Unlock()

	buf := make([]byte, 1<<16)
	for time.Since(f.lastUsed()) < flowTimeout {
		_ = conn.SetReadDeadline(f.lastUsed().Add(flowTimeout))
		n, err := conn.Read(buf)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
		case err != nil:
			return err
		case n <= maxDatagram:
			f.mu.Lock()
			f.used = time.Now()
			f.mu.Unlock()
			reply(buf[:n])
		}
	}
	return nil
}

// write sends a datagram on, or loses it, as UDP may.
func (f *flow) write(data []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.used = time.Now()
	if f.conn != nil {
		_, _ = f.conn.Write(data)
	} else if len(f.early) < maxEarlyDatagrams && f.earlyBytes+len(data) <= maxEarlyBytes {
		f.early, f.earlyBytes = append(f.early, slices.Clone(data)), f.earlyBytes+len(data)
	}
}

func (f *flow) lastUsed() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.used
}
