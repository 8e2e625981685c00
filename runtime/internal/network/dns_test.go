package network

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

func TestRecords(t *testing.T) {
	r := newRig(t, withNetwork("public"))
	long := strings.Repeat("v=spf1 ", 300) // it takes TCP
	mx, srv := net.MX{Host: "mail.test.", Pref: 5}, net.SRV{Target: "db.test.", Port: 27017, Priority: 1, Weight: 2}
	r.Name(t, "www.test", "203.0.113.1", "2001:db8::1")
	r.Change(t, func(s *fakenet.State) {
		s.TXT = map[string][]string{"www.test": {long}}
		s.MX = map[string][]*net.MX{"www.test": {&mx}}
		s.SRV = map[string][]*net.SRV{"_db._tcp.www.test": {&srv}}
	})
	equal(t, fmt.Sprint(must(r.resolver.LookupHost(t.Context(), "www.test."))(t)), "[203.0.113.1]")
	equal(t, must(r.resolver.LookupTXT(t.Context(), "www.test."))(t)[0], long)
	equal(t, *must(r.resolver.LookupMX(t.Context(), "www.test."))(t)[0], mx)
	_, found, err := r.resolver.LookupSRV(t.Context(), "db", "tcp", "www.test.")
	equal(t, *must(found, err)(t)[0], srv)
}

func TestAllowlistCoversEveryKindOfRecord(t *testing.T) {
	r := newRig(t, withNetwork("allowlist"))
	r.Change(t, func(s *fakenet.State) { s.TXT = map[string][]string{"www.test": {"text"}} })
	_, err := r.resolver.LookupTXT(t.Context(), "www.test.")
	contains(t, fmt.Sprint(err), "no such host")
}

func TestOfflineAndBack(t *testing.T) {
	r := newRig(t, withNetwork("public"))
	r.Name(t, "www.test", "203.0.113.1")
	r.Change(t, func(s *fakenet.State) { s.Offline = true })
	_, err := r.resolver.LookupIP(t.Context(), "ip4", "www.test.")
	contains(t, fmt.Sprint(err), "server misbehaving") // SERVFAIL, not a timeout
	r.Change(t, func(s *fakenet.State) { s.Offline = false })
	equal(t, fmt.Sprint(must(r.resolver.LookupHost(t.Context(), "www.test."))(t)), "[203.0.113.1]")
}

func TestStandInsAreReused(t *testing.T) {
	names := newNameTable()
	first := names.standIn("first.test")
	equal(t, names.standIn("first.test"), first)
	size := 1<<(32-standIns.Bits()) - 1
	for i := range size {
		names.standIn(fmt.Sprintf("n%d.test", i))
	}
	equal(t, len(names.byName), size)
	equal(t, names.byAddr[first], fmt.Sprintf("n%d.test", size-1))
	equal(t, names.byAddr[names.standIn("first.test")], "first.test")
}
