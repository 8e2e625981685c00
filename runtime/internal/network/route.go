package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/network/netlog"
	"github.com/hatchery/hatchery/runtime/internal/network/policy"
)

const (
	// lookupTimeout ends a look-up before the guest's resolver gives up on it.
	lookupTimeout = 8 * time.Second
	// Behind a proxy, the host often has no answer for outside names.
	proxiedLookupTimeout = 2 * time.Second
)

// A destination is where the guest wants to go: a name or an address, and a port.
type destination struct {
	network string // "tcp" or "udp"
	name    string
	addr    netip.Addr
	// label is the name that last led to addr. It grants nothing.
	label string
	port  uint16
}

func (d destination) host() string {
	if d.name != "" {
		return d.name
	}
	return d.addr.String()
}

// A route is a way to a destination that the policy has passed.
type route struct {
	destination
	// addrs may be dialled. With a proxy there may be none.
	addrs []netip.Addr
	proxy *url.URL
}

// route resolves a destination, and judges the result. Whatever is dialled
// for the guest comes from here, so no later answer can take its place.
func (n *Network) route(ctx context.Context, to destination) (route, error) {
	r := route{destination: to}
	if n.link.Address.Contains(to.addr) {
		if to.addr != n.link.Gateway || to.network != "tcp" || !slices.Contains(n.hostPorts, to.port) {
			return r, policy.Denial("not in network.host_ports")
		}
		r.addrs = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
		return r, nil
	}
	if to.network == "tcp" {
		r.proxy = n.proxy(cmp.Or(to.label, to.host()), to.port)
	}
	addrs := []netip.Addr{to.addr}
	if to.name != "" {
		timeout := lookupTimeout
		if r.proxy != nil {
			timeout = proxiedLookupTimeout
		}
		var err error
		if addrs, err = n.lookUp(ctx, to.name, timeout); err != nil {
			if denial := n.policy.JudgeName(to.name, to.port); denial != nil || r.proxy != nil {
				return r, denial
			}
			return r, err
		}
	}
	own, err := n.host.Addresses()
	if err != nil {
		return r, fmt.Errorf("cannot list the host's addresses: %w", err)
	}
	var denial error
	for _, addr := range addrs {
		if err := n.policy.Judge(to.name, netip.AddrPortFrom(addr, to.port), own); err != nil {
			denial = cmp.Or(denial, err)
		} else {
			r.addrs = append(r.addrs, addr)
		}
	}
	// A proxy might pick any of the addresses.
	if len(r.addrs) == 0 || r.proxy != nil {
		return r, denial
	}
	return r, nil
}

func (n *Network) lookUp(ctx context.Context, name string, timeout time.Duration) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, err := n.host.Resolver.LookupNetIP(ctx, "ip", name)
	addrs := make([]netip.Addr, len(found))
	for i, addr := range found {
		addrs[i] = addr.Unmap()
	}
	return addrs, err
}

// record logs how an attempt went. The detail describes one that succeeded.
func (n *Network) record(to destination, detail string, err error) {
	event := netlog.Event{Verdict: netlog.Allowed, Protocol: to.network, Host: cmp.Or(to.label, to.host()), Port: to.port, Detail: detail}
	if to.addr == n.link.Gateway {
		event.Host = protocol.HostName
	}
	if denial, ok := errors.AsType[policy.Denial](err); ok {
		event.Verdict, event.Detail = netlog.Denied, string(denial)
	} else if err != nil {
		event.Detail = "failed: " + err.Error()
	}
	n.log.Record(event)
}
