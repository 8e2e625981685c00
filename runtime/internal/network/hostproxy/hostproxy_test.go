package hostproxy

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

func TestEnvironment(t *testing.T) {
	system := func(string, uint16) *url.URL { return parse("system:1") }
	for _, c := range []struct {
		env  map[string]string
		port uint16
		want string
	}{
		{nil, 443, "http://system:1"},
		{map[string]string{"https_proxy": "p:1"}, 22, "http://p:1"},
		{map[string]string{"https_proxy": "p:1"}, 80, "<nil>"},
		{map[string]string{"HTTP_PROXY": "p:1", "ALL_PROXY": "socks5h://p:2"}, 80, "http://p:1"},
		{map[string]string{"HTTP_PROXY": "p:1", "ALL_PROXY": "socks5h://p:2"}, 443, "socks5h://p:2"},
		{map[string]string{"ALL_PROXY": "p:1", "no_proxy": "localhost, .test"}, 443, "<nil>"},
	} {
		find := fakenet.Must(New(func(name string) string { return c.env[name] }, system))(t)
		if got := fmt.Sprint(find("www.test", c.port)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	_, err := New(func(string) string { return "socks4://user:password@p" }, system)
	if err == nil || strings.Contains(err.Error(), "password") {
		t.Errorf("an unusable proxy gave %v, want an error without its password", err)
	}
}

func TestWindowsLists(t *testing.T) {
	const bypass = "*.Corp.test; 10.*;https://secure.test;one.test:8443;<local>"
	for _, c := range []struct {
		proxies, host string
		port          uint16
		want          string
	}{
		{"", "www.test", 443, "<nil>"},
		{"p:1; q:2", "www.test", 443, "http://p:1"},
		{"http=p:1;https=p:2;ftp=p:3", "www.test", 80, "http://p:1"},
		{"http=p:1;https=p:2;ftp=p:3", "www.test", 443, "http://p:2"},
		{"http=p:1", "www.test", 443, "<nil>"},
		{"http=p:1;socks=p:4", "www.test", 443, "socks5://p:4"},
		{"p:1", "a.b.corp.test", 443, "<nil>"},
		{"p:1", "10.1.2.3", 443, "<nil>"},
		{"p:1", "intranet", 80, "<nil>"},
		{"p:1", "secure.test", 443, "<nil>"},
		{"p:1", "secure.test", 80, "http://p:1"},
		{"p:1", "one.test", 8443, "<nil>"},
		{"p:1", "one.test", 443, "http://p:1"},
	} {
		if got := fmt.Sprint(FromLists(c.proxies, bypass, target(c.host, c.port))); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func FuzzWindowsLists(f *testing.F) {
	f.Add("http=p:1;socks=p:4;q", "*.test;[;<local>")
	f.Fuzz(func(t *testing.T, proxies, bypass string) {
		if proxy := FromLists(proxies, bypass, target("www.example", 443)); proxy != nil && strings.HasSuffix(Address(proxy), ":") {
			t.Errorf("%q has no port", proxy)
		}
	})
}

func TestTunnelKeepsTheServersFirstWords(t *testing.T) {
	connect := func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\nthis is ", r.Host)
		conn.Close()
	}
	socks := func(conn *net.TCPConn) { // RFC 1928
		greeting, request := make([]byte, 3), make([]byte, 5+len("git.test")+2)
		_, _ = io.ReadFull(conn, greeting)
		fmt.Fprint(conn, "\x05\x00")
		_, _ = io.ReadFull(conn, request)
		fmt.Fprintf(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00this is %s:%d", request[5:13], request[14])
	}
	ca, roots := fakenet.NewCA(t), x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca.PEM))
	for scheme, proxy := range map[string]net.Addr{
		"http": fakenet.HTTP(t, connect), "https": ca.HTTPS(t, connect, "proxy.test"), "socks5": fakenet.TCP(t, socks),
	} {
		conn := fakenet.Must(net.Dial("tcp", proxy.String()))(t)
		tunnel := fakenet.Must(Tunnel(t.Context(), conn, parse(scheme+"://proxy.test"), "git.test:22", roots))(t)
		if got, err := io.ReadAll(tunnel); string(got) != "this is git.test:22" {
			t.Errorf("%s: got %q, %v", scheme, got, err)
		}
		tunnel.Close()
	}
}

func TestSilentProxyIsGivenUpOn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	proxy := fakenet.TCP(t, func(conn *net.TCPConn) { cancel(); _, _ = io.Copy(io.Discard, conn) })
	conn := fakenet.Must(net.Dial("tcp", proxy.String()))(t)
	if _, err := Tunnel(ctx, conn, parse("proxy.test"), "www.test:443", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
