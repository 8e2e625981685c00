package conformance

import (
	"crypto/md5"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

func TestPublicNetwork(t *testing.T) {
	ca, database, port := fakenet.NewCA(t), fakenet.TCP(t, fakenet.Echo), freePort(t)
	t.Setenv("API_KEY", secretValue)
	g := bootOnline(t, fmt.Sprintf(`
sandbox:
  network:
    allow: [wiki.corp.test]
    subnet: 172.29.7.0/24
    host_ports: [%s]
    ca_certificates: ['%s']
  ports: ["%s:7100"]
  secrets: [{env: API_KEY, hosts: [api.test]}]`, portOf(database), ca.File, port), "")
	g.Place(t, database, database.String(), "203.0.113.1:7", "203.0.113.99:7", "10.1.1.1:7", "[2001:db8::1]:7", "127.0.0.1:7")
	g.Change(t, func(s *fakenet.State) { s.Own = []netip.Addr{netip.MustParseAddr("203.0.113.99")} })
	g.Name(t, "www.test", "203.0.113.1")
	g.Name(t, "six.test", "2001:db8::1")
	g.Name(t, "wiki.corp.test", "10.1.1.1")
	g.Name(t, "inward.test", "10.1.1.1")

	t.Run("the interface", func(t *testing.T) {
		equal(t, "the interfaces", g.sh(t, `ls /sys/class/net`), "eth0\nlo")
		contains(t, "the addresses", g.sh(t, `ip address; ip route`), "172.29.7.2/24", "default via 172.29.7.1")
	})
	t.Run("the policy", func(t *testing.T) {
		g.wantKnocks(t, `
			www.test:7          open
			203.0.113.1:7       open
			six.test:7          open
			wiki.corp.test:7    open
			host.internal:`+portOf(database)+` open
			host.internal:7     Connection refused
			www.test:8          Connection refused
			inward.test:7       Connection refused
			10.1.1.1:7          Connection refused
			203.0.113.99:7      Connection refused
			missing.test:7      Name or service not known`)
		contains(t, "the log", g.networkLog(t), "allowed  tcp   www.test:7", "denied   tcp   inward.test:7  (10.1.1.1 is a private address)")
	})
	t.Run("the host's network changes", func(t *testing.T) {
		g.Change(t, func(s *fakenet.State) { s.Offline = true })
		g.wantKnocks(t, `www.test:7 Temporary failure in name resolution`)
		g.Change(t, func(s *fakenet.State) { s.Offline = false })
		g.Name(t, "new.test", "203.0.113.1")
		g.wantKnocks(t, `new.test:7 open`)
	})
	t.Run("UDP and ping", g.testDatagrams)
	t.Run("200 connections", g.testManyConnections)
	t.Run("200 MB", g.testDownload)
	t.Run("ports in the config", func(t *testing.T) {
		g.serveInGuest(t, 7100)
		wantEchoAtEnd(t, port)
	})
	t.Run("secrets", func(t *testing.T) { g.testSecrets(t, ca) })
}

func (g online) testDatagrams(t *testing.T) {
	g.Place(t, fakenet.UDPEcho(t), "203.0.113.1:123", "10.1.1.1:123")
	equal(t, "the replies", g.sh(t, `sudo python3 -c "$1"`, `
import os, socket
for host, size in ("www.test", 1), ("www.test", 9000), ("10.1.1.1", 1):
    s, data = socket.socket(type=socket.SOCK_DGRAM), os.urandom(size)
    s.connect((host, 123))
    s.send(data)
    try:
        print(s.recv(65536) == data)
    except OSError as e:
        print(e.strerror)
for host in "host.internal", "www.test":
    s = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP)
    s.sendto(b"\x08\x00\xf7\xff\x00\x00\x00\x00", (host, 0))
    print("ICMP", *s.recv(100)[20:22])
`), "True\nTrue\nConnection refused\nICMP 0 0\nICMP 3 13")
}

// All are open before any sends, and each is answered after its half-close.
func (g online) testManyConnections(t *testing.T) {
	g.Place(t, fakenet.TCP(t, fakenet.EchoAtEnd), "203.0.113.1:9")
	equal(t, "the intact replies", g.sh(t, `python3 -c "$1"`, `
import os, socket
sockets = [socket.create_connection(("www.test", 9)) for _ in range(200)]
sent = [os.urandom(50_000) for _ in sockets]
for s, data in zip(sockets, sent):
    s.sendall(data)
for s in sockets:
    s.shutdown(socket.SHUT_WR)
print(sum(s.makefile("rb").read() == data for s, data in zip(sockets, sent)))
`), "200")
}

func (g online) testDownload(t *testing.T) {
	content := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), 200e6) }
	g.Place(t, fakenet.HTTP(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, content()) }), "203.0.113.1:80")
	sum := md5.New() // by far the quickest under emulation
	must(io.Copy(sum, content()))(t)
	equal(t, "the digest", g.sh(t, `curl -fsS http://www.test/ | md5sum`), fmt.Sprintf("%x  -", sum.Sum(nil)))
}

func TestAllowlistBehindAProxy(t *testing.T) {
	ca := fakenet.NewCA(t)
	g := bootOnline(t, fmt.Sprintf(`
sandbox:
  network:
    mode: allowlist
    allow: [www.test, "*.cdn.test:443", "192.0.2.0/24:7"]
    ca_certificates: ['%s']`, ca.File), "http://"+fakenet.ProxyLogin+"@proxy.test:3128")
	site := func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, r.Host) }
	g.Place(t, fakenet.HTTP(t, g.Proxy()), "proxy.test:3128")
	g.Place(t, fakenet.HTTP(t, site), "www.test:80", "a.cdn.test:80")
	g.Place(t, ca.HTTPS(t, site, "www.test", "a.cdn.test", "other.test"), "www.test:443", "a.cdn.test:443", "other.test:443", "203.0.113.1:443")
	g.Place(t, fakenet.TCP(t, fakenet.Echo), "192.0.2.1:7", "192.0.2.1:8")
	g.Name(t, "www.test", "203.0.113.1")
	g.Name(t, "other.test", "203.0.113.1")

	equal(t, "the sites", g.sh(t, `curl -fsS http://www.test https://www.test https://a.cdn.test`), "www.test\nwww.test\na.cdn.test")
	g.wantKnocks(t, `
		192.0.2.1:7      open
		192.0.2.1:8      Connection refused
		a.cdn.test:80    Connection refused
		203.0.113.1:443  Connection refused
		other.test:443   Name or service not known`)
	detour := g.try(t, script(`curl -sS --connect-to other.test:443:www.test:443 https://other.test`))
	contains(t, "curl's complaint", detour.stderr, "reset")
	contains(t, "the log", g.networkLog(t), "www.test:443  (through the proxy proxy.test:3128)", "denied   dns   other.test", "denied   tcp   other.test:443")
}

func TestNoNetwork(t *testing.T) {
	s := shared(t)
	if interfaces := s.sh(t, `ls /sys/class/net`); interfaces != "lo" {
		t.Fatalf("the guest has the interfaces %q", interfaces)
	}
	s.wantKnocks(t, `www.test:80 Temporary failure in name resolution`)
}
