package network

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/network/policy"
)

// resolve returns the records of one type for a clean name.
func (n *Network) resolve(ctx context.Context, name string, kind dnsmessage.Type) (records []dnsmessage.ResourceBody, err error) {
	if name != protocol.HostName && !n.policy.Resolves(name) {
		return nil, policy.NotListed
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	switch kind {
	case dnsmessage.TypeA:
		addrs, err := n.addressesFor(ctx, name)
		for _, addr := range addrs {
			records = append(records, &dnsmessage.AResource{A: addr.As4()})
		}
		return records, err
	case dnsmessage.TypeAAAA, dnsmessage.TypeHTTPS, dnsmessage.TypeSVCB:
		// These would lead the guest away from its IPv4 addresses. They fail
		// when those do, or its resolver would report the wrong error.
		_, err := n.addressesFor(ctx, name)
		return nil, err
	case dnsmessage.TypeMX:
		found, err := n.host.Resolver.LookupMX(ctx, name)
		for _, mx := range found {
			if host, err := dnsmessage.NewName(mx.Host); err == nil {
				records = append(records, &dnsmessage.MXResource{Pref: mx.Pref, MX: host})
			}
		}
		return records, err
	case dnsmessage.TypeSRV:
		_, found, err := n.host.Resolver.LookupSRV(ctx, "", "", name)
		for _, srv := range found {
			if target, err := dnsmessage.NewName(srv.Target); err == nil {
				records = append(records, &dnsmessage.SRVResource{Priority: srv.Priority, Weight: srv.Weight, Port: srv.Port, Target: target})
			}
		}
		return records, err
	case dnsmessage.TypeTXT:
		found, err := n.host.Resolver.LookupTXT(ctx, name)
		for _, text := range found {
			record := new(dnsmessage.TXTResource)
			for ; len(text) > 255; text = text[255:] {
				record.TXT = append(record.TXT, text[:255])
			}
			record.TXT = append(record.TXT, text)
			records = append(records, record)
		}
		return records, err
	}
	return nil, errors.ErrUnsupported
}

// addressesFor returns the IPv4 addresses that the guest is to use for name:
// the real ones if they are enough to go by, and else a stand-in.
func (n *Network) addressesFor(ctx context.Context, name string) ([]netip.Addr, error) {
	if name == protocol.HostName {
		return []netip.Addr{n.link.Gateway}, nil
	}
	if n.proxy(name, 443) == nil && n.proxy(name, 80) == nil {
		addrs, err := n.lookUp(ctx, name, lookupTimeout)
		if err != nil {
			return nil, err
		}
		addrs = slices.DeleteFunc(addrs, func(addr netip.Addr) bool {
			return !addr.Is4() || standIns.Contains(addr) || n.link.Address.Contains(addr)
		})
		if len(addrs) > 0 && !n.policy.Names(name) && !n.intercept.Names(name) {
			n.names.label(name, addrs)
			return addrs, nil
		}
	}
	return []netip.Addr{n.names.standIn(name)}, nil
}
