package network

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/hatchery/hatchery/runtime/internal/network/hostproxy"
)

const (
	dialTimeout = 30 * time.Second
	// headStart is how long an address is tried alone (RFC 8305, section 5).
	headStart = 250 * time.Millisecond
	// maxAttempts is how many of a name's addresses are tried.
	maxAttempts = 8
)

// dial connects along a route, and says which way it went.
func (n *Network) dial(ctx context.Context, r route) (conn net.Conn, way string, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if r.proxy != nil {
		conn, err = n.tunnel(ctx, r)
		// Many proxies serve only the web's ports. The host's own ssh and
		// database clients go straight to theirs, and so may the guest's.
		if err == nil || r.port == 80 || r.port == 443 || len(r.addrs) == 0 {
			return conn, r.viaProxy(), err
		}
	}
	return n.dialFirst(ctx, r)
}

func (r route) viaProxy() string { return "through the proxy " + hostproxy.Address(r.proxy) }

func (n *Network) tunnel(ctx context.Context, r route) (net.Conn, error) {
	conn, err := n.host.Dial(ctx, "tcp", hostproxy.Address(r.proxy))
	if err == nil {
		conn, err = hostproxy.Tunnel(ctx, conn, r.proxy, net.JoinHostPort(r.host(), strconv.Itoa(int(r.port))), n.roots)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect %s: %w", r.viaProxy(), err)
	}
	return conn, nil
}

// dialFirst tries the route's addresses in turn, without waiting long for a
// silent one, and keeps the first that answers.
func (n *Network) dialFirst(ctx context.Context, r route) (net.Conn, string, error) {
	type attempt struct {
		conn net.Conn
		addr netip.Addr
		err  error
	}
	results, decided := make(chan attempt), make(chan struct{})
	defer close(decided)
	var failure error
	for waiting, pending := alternate(r.addrs), 0; len(waiting)+pending > 0; {
		var next <-chan time.Time
		if len(waiting) > 0 {
			addr := waiting[0]
			waiting, pending, next = waiting[1:], pending+1, time.After(headStart)
			go func() {
				conn, err := n.host.Dial(ctx, r.network, netip.AddrPortFrom(addr, r.port).String())
				select {
				case results <- attempt{conn, addr, err}:
				case <-decided:
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
		}
		select {
		case a := <-results:
			if a.err == nil {
				return a.conn, a.addr.String(), nil
			}
			failure, pending = cmp.Or(failure, a.err), pending-1
		case <-next:
		}
	}
	return nil, "", cmp.Or(failure, error(&net.AddrError{Err: "no address", Addr: r.host()}))
}

// alternate orders addresses so that the families take turns, IPv4 first.
func alternate(addrs []netip.Addr) (order []netip.Addr) {
	var v4, v6 []netip.Addr
	for _, addr := range addrs {
		if addr.Is4() {
			v4 = append(v4, addr)
		} else {
			v6 = append(v6, addr)
		}
	}
	for i := range addrs {
		for _, family := range [][]netip.Addr{v4, v6} {
			if i < len(family) && len(order) < maxAttempts {
				order = append(order, family[i])
			}
		}
	}
	return order
}

// dialName connects to "name:port" as the guest would be connected.
func (n *Network) dialName(ctx context.Context, network, address string) (net.Conn, error) {
	name, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, err
	}
	r, err := n.route(ctx, destination{network: network, name: name, port: uint16(port)})
	if err != nil {
		return nil, err
	}
	conn, _, err := n.dial(ctx, r)
	return conn, err
}
