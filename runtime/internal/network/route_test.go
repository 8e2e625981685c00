package network

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

const refused = "connection was refused"

type attempt struct {
	to      string
	dialled string // or, if the host must dial nothing, ""
	failure string
}

func (r *rig) try(t *testing.T, attempts []attempt) {
	for _, a := range attempts {
		t.Run(a.to, func(t *testing.T) {
			if got := r.echo("tcp", a.to, "hello"); a.failure == "" {
				equal(t, got, "hello")
			} else {
				contains(t, got, a.failure)
			}
			equal(t, r.takeDialled(), a.dialled)
		})
	}
}

func TestPublic(t *testing.T) {
	sandbox := withNetwork("public", "wiki.corp.test:80", "10.9.0.0/16")
	sandbox.Network.HostPorts = []uint16{5432}
	r := newRig(t, sandbox)
	r.Place(t, fakenet.TCP(t, fakenet.Echo), "203.0.113.1:80", "203.0.113.99:80", "198.19.0.1:80", "[2001:db8::1]:80",
		"10.1.1.1:80", "10.1.1.1:22", "10.9.1.1:80", "127.0.0.1:5432", "127.0.0.1:5433", "[::1]:80")
	r.Change(t, func(s *fakenet.State) { s.Own = []netip.Addr{netip.MustParseAddr("203.0.113.99")} })
	r.Name(t, "www.test", "203.0.113.1")
	r.Name(t, "six.test", "2001:db8::1")
	r.Name(t, "sixloop.test", "::1")
	r.Name(t, "mixed.test", "::1", "2001:db8::1")
	r.Name(t, "second.test", "2001:db8::2", "2001:db8::1")
	r.Name(t, "vpn.test", "198.19.0.1")
	r.Name(t, "wiki.corp.test", "10.1.1.1")
	r.Name(t, "inward.test", "10.1.1.1")
	r.try(t, []attempt{
		{to: "www.test:80", dialled: "203.0.113.1:80"},
		{to: "203.0.113.1:80", dialled: "203.0.113.1:80"},
		{to: "203.0.113.1:81", dialled: "203.0.113.1:81", failure: refused},
		{to: "six.test:80", dialled: "[2001:db8::1]:80"},
		{to: "mixed.test:80", dialled: "[2001:db8::1]:80"},
		{to: "second.test:80", dialled: "[2001:db8::2]:80 [2001:db8::1]:80"},
		{to: "vpn.test:80", dialled: "198.19.0.1:80"},
		{to: "wiki.corp.test:80", dialled: "10.1.1.1:80"},
		{to: "10.9.1.1:80", dialled: "10.9.1.1:80"},
		{to: "host.internal:5432", dialled: "127.0.0.1:5432"},
		{to: "host.internal:5433", failure: refused},
		{to: "wiki.corp.test:22", failure: refused},
		{to: "10.1.1.1:80", failure: refused},
		{to: "inward.test:80", failure: refused},
		{to: "sixloop.test:80", failure: refused},
		{to: "203.0.113.99:80", failure: refused},
		{to: "missing.test:80", failure: "no such host"},
	})
	contains(t, r.log(),
		"allowed  dns   www.test\n",
		"allowed  tcp   www.test:80  (203.0.113.1)\n",
		"allowed  tcp   www.test:81  (failed: nothing answers at 203.0.113.1:81)\n",
		"denied   tcp   inward.test:80  (10.1.1.1 is a private address)\n",
		"denied   tcp   203.0.113.99:80  (203.0.113.99 is the host's own address)\n",
		"denied   tcp   host.internal:5433  (not in network.host_ports)\n")
}

func TestAllowlist(t *testing.T) {
	r := newRig(t, withNetwork("allowlist", "www.test:80", "*.cdn.test", "192.0.2.0/24:80"))
	r.Place(t, fakenet.TCP(t, fakenet.Echo), "203.0.113.1:80", "203.0.113.1:22", "192.0.2.1:80", "192.0.2.1:22", "127.0.0.1:80")
	for _, name := range []string{"www.test", "other.test", "cdn.test", "a.b.cdn.test"} {
		r.Name(t, name, "203.0.113.1")
	}
	r.Name(t, "home.cdn.test", "127.0.0.1")
	r.try(t, []attempt{
		{to: "WWW.test:80", dialled: "203.0.113.1:80"},
		{to: "a.b.cdn.test:22", dialled: "203.0.113.1:22"},
		{to: "192.0.2.1:80", dialled: "192.0.2.1:80"},
		{to: "www.test:22", failure: refused},
		{to: "192.0.2.1:22", failure: refused},
		{to: "203.0.113.1:80", failure: refused},
		{to: "198.19.9.9:80", failure: refused},
		{to: "home.cdn.test:80", failure: refused},
		{to: "other.test:80", failure: "no such host"},
		{to: "cdn.test:80", failure: "no such host"},
	})
	contains(t, r.log(), "denied   dns   other.test  (not in network.allow)\n", "denied   tcp   203.0.113.1:80  (not in network.allow)\n")
}

func TestNameIsJudgedWhenItIsDialled(t *testing.T) {
	r := newRig(t, withNetwork("allowlist", "*"))
	r.Place(t, fakenet.TCP(t, fakenet.Echo), "203.0.113.1:80", "203.0.113.2:80", "192.168.1.1:80")
	r.Name(t, "moving.test", "203.0.113.1")
	first := net.JoinHostPort(must(r.resolver.LookupHost(t.Context(), "moving.test."))(t)[0], "80")
	r.Name(t, "moving.test", "203.0.113.2")
	r.try(t, []attempt{{to: first, dialled: "203.0.113.2:80"}})
	r.Name(t, "moving.test", "192.168.1.1")
	r.try(t, []attempt{{to: first, failure: refused}})
}

func TestAllowedSiteIsNoWayToItsNeighbour(t *testing.T) {
	ca := fakenet.NewCA(t)
	sandbox := withNetwork("allowlist", "www.test")
	sandbox.Network.CACertificates = []string{ca.File}
	r := newRig(t, sandbox)
	r.Name(t, "www.test", "203.0.113.1")
	r.Place(t, ca.HTTPS(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host) }, "www.test", "other.test"), "203.0.113.1:443")
	r.Place(t, fakenet.TCP(t, func(conn *net.TCPConn) { fmt.Fprint(conn, "220 ready") }), "203.0.113.1:25")

	equal(t, r.get("https://www.test/"), "www.test")
	equal(t, string(must(io.ReadAll(r.open("tcp", "www.test:25")))(t)), "220 ready")
	config := r.client.Transport.(*http.Transport).TLSClientConfig.Clone()
	config.ServerName = "other.test"
	contains(t, fmt.Sprint(tls.Client(r.open("tcp", "www.test:443"), config).Handshake()), "reset")
	contains(t, r.log(), "denied   tcp   other.test:443  (asked for by TLS, at the address of www.test)")
}

func TestProxy(t *testing.T) {
	ca := fakenet.NewCA(t)
	sandbox := withNetwork("public")
	sandbox.Network.CACertificates = []string{ca.File}
	proxy := "http://" + fakenet.ProxyLogin + "@proxy.test:3128"
	r := newRig(t, sandbox, "HTTPS_PROXY", proxy, "http_proxy", proxy, "NO_PROXY", ".direct.test")
	site := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, r.RequestURI, r.Header["Proxy-Authorization"])
	}
	r.Place(t, fakenet.HTTP(t, r.Proxy()), "proxy.test:3128")
	r.Place(t, fakenet.HTTP(t, site), "outside.test:80", "elsewhere.test:80", "203.0.113.1:80")
	r.Place(t, ca.HTTPS(t, site, "outside.test"), "outside.test:443")
	r.Place(t, fakenet.TCP(t, fakenet.Echo), "203.0.113.2:22", "203.0.113.2:443", "inward.test:443")
	r.Name(t, "www.direct.test", "203.0.113.1")
	r.Name(t, "git.test", "203.0.113.2")
	r.Name(t, "inward.test", "203.0.113.2", "10.1.1.1")

	// The host cannot resolve outside.test.
	equal(t, r.get("https://outside.test/a"), "outside.test/a[]")
	equal(t, r.get("http://outside.test/a%2Fb?c=d;e"), "outside.test/a%2Fb?c=d;e[]")
	equal(t, r.get("http://outside.test/", "Host", "elsewhere.test"), "outside.test/[]")
	r.takeDialled()
	equal(t, r.get("http://www.direct.test/"), "www.direct.test/[]")
	equal(t, r.takeDialled(), "203.0.113.1:80")
	r.try(t, []attempt{
		{to: "git.test:22", dialled: "proxy.test:3128 203.0.113.2:22"},
		{to: "git.test:443", dialled: "proxy.test:3128", failure: refused},
		{to: "inward.test:443", failure: refused},
		{to: "10.1.1.1:443", failure: refused},
		{to: "0x7f000001:443", failure: "no such host"},
	})
	contains(t, r.log(), "outside.test:443  (through the proxy proxy.test:3128)",
		"git.test:443  (failed: cannot connect through the proxy proxy.test:3128: it answered 502 Bad Gateway)")
}

func TestAllowlistHoldsBehindAProxy(t *testing.T) {
	r := newRig(t, withNetwork("allowlist", "outside.test:80"), "ALL_PROXY", fakenet.ProxyLogin+"@proxy.test:3128")
	r.Place(t, fakenet.HTTP(t, r.Proxy()), "proxy.test:3128")
	r.try(t, []attempt{
		{to: "outside.test:443", failure: refused},
		{to: "other.test:80", failure: "no such host"},
	})
	contains(t, r.echo("tcp", "outside.test:80", "CONNECT other.test:443 HTTP/1.1\r\nHost: other.test\r\n\r\n"), "405")
	equal(t, r.takeDialled(), "")
}
