package fakenet

import (
	"io"
	"net/http"
	"net/http/httputil"
	"strings"

	"github.com/hatchery/hatchery/runtime/internal/network/relay"
)

// ProxyLogin is what [World.Proxy] asks for, as a URL holds it.
const ProxyLogin = "user:p%40ss"

// Proxy behaves as a company's proxy does. It wants a password, tunnels only
// to port 443, and passes plain requests on. It reaches the servers that were
// placed at "name:port", which the host itself cannot.
func (w *World) Proxy() http.HandlerFunc {
	plain := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL = r.In.URL },
		Transport: &http.Transport{DialContext: w.Dial, DisableKeepAlives: true},
	}
	return func(reply http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic dXNlcjpwQHNz":
			reply.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			plain.ServeHTTP(reply, r)
		case !strings.HasSuffix(r.Host, ":443"):
			reply.WriteHeader(http.StatusForbidden)
		default:
			server, err := w.Dial(r.Context(), "tcp", r.Host)
			if err != nil {
				reply.WriteHeader(http.StatusBadGateway)
				return
			}
			defer server.Close()
			if client, _, err := http.NewResponseController(reply).Hijack(); err == nil {
				_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
				relay.Join(client, server)
			}
		}
	}
}
