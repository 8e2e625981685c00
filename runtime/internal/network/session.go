package network

import (
	"context"
	"io"
	"net/netip"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/header"

	"github.com/hatchery/hatchery/runtime/internal/network/policy"
)

// What a guest can make the host hold at once.
const (
	maxConnections = 1024
	maxFlows       = 512
	maxLookups     = 256
)

// A session is the network of one stream of frames.
type session struct {
	*Network
	ctx    context.Context
	cancel context.CancelFunc

	out         *outbox
	tcp         *tcpStack
	flows       flowTable
	connections slots
	lookups     slots
}

// slots is a semaphore that refuses rather than waits.
type slots chan struct{}

func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) release() { <-s }

func (n *Network) newSession(stream io.Writer) (s *session, err error) {
	s = &session{Network: n, connections: make(slots, maxConnections), lookups: make(slots, maxLookups)}
	s.ctx, s.cancel = context.WithCancel(n.ctx)
	s.out, s.flows.flows = newOutbox(), map[flowKey]*flow{}
	context.AfterFunc(s.ctx, s.out.close)
	if s.tcp, err = newTCPStack(s.out, s.serveTCP); err != nil {
		s.cancel()
		return nil, err
	}
	go func() {
		defer s.cancel()
		s.out.drain(stream)
	}()
	return s, nil
}

func (s *session) close() {
	s.cancel()
	s.tcp.close()
}

// receive handles a packet from the guest, and keeps no part of it.
func (s *session) receive(packet []byte) {
	ip := header.IPv4(packet)
	// Nothing needs to be split on a link this wide, and fragments cost memory.
	if !ip.IsValid(len(packet)) || ip.More() || ip.FragmentOffset() != 0 || addrOf(ip.SourceAddress()) != s.link.Address.Addr() {
		return
	}
	ip = ip[:ip.TotalLength()]
	switch ip.TransportProtocol() {
	case header.TCPProtocolNumber:
		s.tcp.inject(ip)
	case header.UDPProtocolNumber:
		s.receiveUDP(ip)
	case header.ICMPv4ProtocolNumber:
		s.receiveICMP(ip)
	}
}

// receiveICMP answers a ping of the gateway. Any other would need privilege on
// the host, and is refused rather than left to time out.
func (s *session) receiveICMP(ip header.IPv4) {
	icmp := header.ICMPv4(ip.Payload())
	if len(icmp) < header.ICMPv4MinimumSize || icmp.Type() != header.ICMPv4Echo {
		return
	}
	if to := addrOf(ip.DestinationAddress()); to != s.link.Gateway {
		s.record(s.names.destination("icmp", netip.AddrPortFrom(to, 0)), "", policy.Denial("only TCP and UDP leave the guest"))
		s.sendUnreachable(header.ICMPv4AdminProhibited, quote(ip))
		return
	}
	icmp.SetType(header.ICMPv4EchoReply)
	s.sendICMP(icmp)
}

func addrOf(addr tcpip.Address) netip.Addr { return netip.AddrFrom4(addr.As4()) }
