package network

import (
	"context"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"
)

// A Host is all that a [Network] uses of the machine that it runs on.
type Host struct {
	// Dial is given an address and a port, but a name for a proxy.
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	Resolver Resolver
	// Addresses returns those of the host's own interfaces.
	Addresses func() ([]netip.Addr, error)
	Getenv    func(name string) string
}

// A Resolver is the part of [net.Resolver] that a guest's look-ups need.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupMX(ctx context.Context, name string) ([]*net.MX, error)
	LookupSRV(ctx context.Context, service, proto, name string) (string, []*net.SRV, error)
	LookupTXT(ctx context.Context, name string) ([]string, error)
}

// System is the Host of every [Network] whose options name none. Tests that
// run a real supervisor replace it in that process, before it starts.
var System = Host{
	Dial:      new(net.Dialer).DialContext,
	Resolver:  net.DefaultResolver,
	Addresses: new(addressCache).get,
	Getenv:    os.Getenv,
}

// An addressCache spares a burst of connections the listing of the host's
// interfaces, which is slow on Windows, and still follows a VPN.
type addressCache struct {
	mu        sync.Mutex
	read      time.Time
	addresses []netip.Addr
}

func (c *addressCache) get() ([]netip.Addr, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) < time.Second {
		return c.addresses, nil
	}
	found, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	c.read, c.addresses = time.Now(), nil
	for _, a := range found {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil {
			c.addresses = append(c.addresses, prefix.Addr())
		}
	}
	return c.addresses, nil
}
