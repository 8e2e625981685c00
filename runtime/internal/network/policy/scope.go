package policy

import (
	"net/netip"
	"slices"
)

// A scope says how close to the host an address lies.
type scope int

const (
	internet scope = iota
	private        // a network that the host is part of
	local          // the host itself, or its link
)

// reserved lists what is not the internet. Other reserved ranges are left out
// on purpose: proxies and VPNs hand them out in place of public addresses.
var reserved = []struct {
	addresses netip.Prefix
	scope     scope
	what      string
}{
	{netip.MustParsePrefix("0.0.0.0/8"), local, "the host's own address"},
	{netip.MustParsePrefix("::/128"), local, "the host's own address"},
	{netip.MustParsePrefix("127.0.0.0/8"), local, "a loopback address"},
	{netip.MustParsePrefix("::1/128"), local, "a loopback address"},
	{netip.MustParsePrefix("169.254.0.0/16"), local, "a link-local address"},
	{netip.MustParsePrefix("fe80::/10"), local, "a link-local address"},
	{netip.MustParsePrefix("224.0.0.0/4"), local, "a multicast address"},
	{netip.MustParsePrefix("255.255.255.255/32"), local, "a multicast address"},
	{netip.MustParsePrefix("ff00::/8"), local, "a multicast address"},
	{netip.MustParsePrefix("10.0.0.0/8"), private, "a private address"},
	{netip.MustParsePrefix("172.16.0.0/12"), private, "a private address"},
	{netip.MustParsePrefix("192.168.0.0/16"), private, "a private address"},
	{netip.MustParsePrefix("100.64.0.0/10"), private, "a private address"},
	{netip.MustParsePrefix("fc00::/7"), private, "a private address"},
	{netip.MustParsePrefix("fec0::/10"), private, "a private address"},
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// plain returns the address that a packet to addr arrives at.
func plain(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		return netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr
}

// scopeOf classifies a plain address, and describes it unless it is public.
func scopeOf(addr netip.Addr, own []netip.Addr) (scope, string) {
	if !addr.IsLoopback() && slices.ContainsFunc(own, func(a netip.Addr) bool { return plain(a) == addr }) {
		return local, "the host's own address"
	}
	for _, r := range reserved {
		if r.addresses.Contains(addr) {
			return r.scope, r.what
		}
	}
	return internet, ""
}
