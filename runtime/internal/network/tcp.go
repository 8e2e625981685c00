package network

import (
	"net"
	"net/netip"
	"strings"
	"sync"

	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"

	"github.com/hatchery/hatchery/runtime/internal/network/hostproxy"
	"github.com/hatchery/hatchery/runtime/internal/network/policy"
	"github.com/hatchery/hatchery/runtime/internal/network/relay"
	"github.com/hatchery/hatchery/runtime/internal/network/web"
)

// serveTCP handles a connection from the guest's first packet to its end. The
// handshake waits for the far side, so that a refusal reaches the guest as one.
func (s *session) serveTCP(request *tcp.ForwarderRequest) {
	address := netip.AddrPortFrom(addrOf(request.ID().LocalAddress), request.ID().LocalPort)
	to := s.names.destination("tcp", address)
	refuse := func(err error) {
		s.record(to, "", err)
		request.Complete(true)
	}
	if !s.connections.take() {
		refuse(policy.Denial("too many connections at once"))
		return
	}
	defer s.connections.release()
	if s.isDNS(address) {
		s.answer(request, s.serveDNS)
		return
	}
	r, err := s.route(s.ctx, to)
	if err != nil {
		refuse(err)
		return
	}
	target := web.Target{Host: to.host(), Port: to.port, Failed: func(err error) { s.record(to, "", err) }}
	switch secrets := s.intercept.For(to.name, to.port); {
	case len(secrets) > 0:
		s.record(to, "may carry "+strings.Join(secrets, ", "), nil)
		s.answer(request, func(guest net.Conn) { s.intercept.Serve(s.ctx, guest, target) })
	case r.proxy != nil && to.port == 80 && hostproxy.SpeaksHTTP(r.proxy):
		s.record(to, r.viaProxy(), nil)
		s.answer(request, func(guest net.Conn) { s.plainHTTP.ServeThrough(s.ctx, guest, target, r.proxy) })
	default:
		server, way, err := s.dial(s.ctx, r)
		if err != nil {
			refuse(err)
			return
		}
		s.record(to, way, nil)
		s.join(request, to, server)
	}
}

// answer accepts a connection that ends on the host. It returns only when the
// guest has taken all that was sent, which until then takes up memory.
func (s *session) answer(request *tcp.ForwarderRequest, serve func(net.Conn)) {
	if guest, err := accept(request); err == nil {
		serve(guest)
		_ = guest.Close()
		guest.wait(s.ctx)
	}
}

// join is like answer, for a connection that leads on to server.
func (s *session) join(request *tcp.ForwarderRequest, to destination, server net.Conn) {
	guest, err := accept(request)
	if err != nil {
		relay.Abort(server)
		return
	}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watcher.Go(func() {
		if !guest.wait(s.ctx) {
			relay.Abort(server)
		}
	})
	if s.policy.Public || to.name == "" {
		relay.Join(guest, server)
		return
	}
	relay.Join(guardHello(guest, func(name string) error {
		err := s.policy.JudgeName(name, to.port)
		if err != nil {
			s.record(destination{network: "tcp", name: name, port: to.port}, "", policy.Denial("asked for by TLS, at the address of "+to.name))
		}
		return err
	}), server)
}
