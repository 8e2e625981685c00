// Package policy decides what a guest may reach. It does no I/O.
package policy

import (
	"fmt"
	"net/netip"
	"slices"
)

// A Policy lets a guest reach what Allow names and, if Public, the internet.
type Policy struct {
	Public bool
	Allow  []Rule
}

// A Denial is the policy's refusal, as a reason that can be shown.
type Denial string

func (d Denial) Error() string { return string(d) }

// NotListed refuses what no rule names.
const NotListed Denial = "not in network.allow"

// Names reports whether a rule covers name, at any port.
func (p Policy) Names(name string) bool {
	return slices.ContainsFunc(p.Allow, func(r Rule) bool { return r.HasName(name) })
}

// Resolves reports whether the guest may look name up.
func (p Policy) Resolves(name string) bool { return p.Public || p.Names(name) }

// JudgeName returns a [Denial] unless the guest may reach port at name,
// supposing that the name leads to the internet.
func (p Policy) JudgeName(name string, port uint16) error {
	if p.Public || slices.ContainsFunc(p.Allow, func(r Rule) bool { return r.HasName(name) && r.HasPort(port) }) {
		return nil
	}
	return NotListed
}

// Judge returns a [Denial] unless the guest may reach to. The name is the one
// that the host resolved to that address, or "" if the guest gave the address.
// The host's own addresses are in own.
//
// A host or a range opens whatever it names. A wildcard opens private networks
// but not the host or its link, for others may choose the names below a domain.
// A bare "*" opens only the internet.
func (p Policy) Judge(name string, to netip.AddrPort, own []netip.Addr) error {
	addr := plain(to.Addr())
	scope, what := scopeOf(addr, own)
	for _, r := range p.Allow {
		if r.HasPort(to.Port()) && (r.addresses.Contains(addr) || r.HasName(name) && scope <= r.reach()) {
			return nil
		}
	}
	if err := p.JudgeName(name, to.Port()); err != nil || scope == internet {
		return err
	}
	return Denial(fmt.Sprintf("%s is %s", addr, what))
}

// reach returns the closest scope that a name under the rule may lead to.
func (r Rule) reach() scope {
	switch {
	case !r.wildcard:
		return local
	case r.name != "":
		return private
	}
	return internet
}
