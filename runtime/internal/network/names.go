package network

import (
	"net/netip"
	"sync"
)

// standIns are the addresses that the guest is given for names that must still
// be known when it connects: those that a rule, a secret or a proxy applies
// to. An address that many sites share could not tell them apart.
var standIns = netip.MustParsePrefix("198.19.0.0/18")

// maxLabels is how many real addresses a nameTable remembers.
const maxLabels = 4096

// A nameTable remembers the answers that the guest was given.
type nameTable struct {
	mu     sync.Mutex
	last   netip.Addr // once the range is used up, the oldest is given anew
	byName map[string]netip.Addr
	byAddr map[netip.Addr]string
	labels map[netip.Addr]string
}

func newNameTable() *nameTable {
	return &nameTable{last: standIns.Addr(), byName: map[string]netip.Addr{}, byAddr: map[netip.Addr]string{}, labels: map[netip.Addr]string{}}
}

// standIn returns the address that stands for name.
func (t *nameTable) standIn(name string) netip.Addr {
	t.mu.Lock()
	defer t.mu.Unlock()
	if addr, ok := t.byName[name]; ok {
		return addr
	}
	if t.last = t.last.Next(); !standIns.Contains(t.last) {
		t.last = standIns.Addr().Next()
	}
	delete(t.byName, t.byAddr[t.last])
	t.byName[name], t.byAddr[t.last] = t.last, name
	return t.last
}

// label notes that name led to real addresses.
func (t *nameTable) label(name string, addrs []netip.Addr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.labels) >= maxLabels {
		clear(t.labels)
	}
	for _, addr := range addrs {
		t.labels[addr] = name
	}
}

// destination says what the guest means by an address.
func (t *nameTable) destination(network string, to netip.AddrPort) destination {
	t.mu.Lock()
	defer t.mu.Unlock()
	if name, ok := t.byAddr[to.Addr()]; ok {
		return destination{network: network, name: name, port: to.Port()}
	}
	return destination{network: network, addr: to.Addr(), label: t.labels[to.Addr()], port: to.Port()}
}
