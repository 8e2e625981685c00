// Package hostproxy finds the proxy that the host's own programs would use,
// and opens tunnels through it.
package hostproxy

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/hatchery/hatchery/internal/hint"
)

// A Finder returns the proxy for a destination, or nil for a direct connection.
// Port 80 counts as HTTP, and every other as HTTPS.
type Finder func(host string, port uint16) *url.URL

// New returns the Finder that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY
// describe, in either case. If they name no proxy, it returns system.
func New(getenv func(string) string, system Finder) (Finder, error) {
	get := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		if value := get(name); value != "" && parse(value) == nil {
			// The value may hold a password.
			return nil, hint.Wrap(fmt.Errorf("cannot use the proxy in %s: it is not an http, https or socks5 address", name),
				"write it like http://proxy.example.com:3128, with any user name and password percent-encoded")
		}
	}
	settings := httpproxy.Config{
		HTTPProxy:  cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")),
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")),
		NoProxy:    get("NO_PROXY"),
	}
	if settings.HTTPProxy == "" && settings.HTTPSProxy == "" {
		return system, nil
	}
	find := settings.ProxyFunc()
	return func(host string, port uint16) *url.URL {
		proxy, _ := find(target(host, port)) // it fails only under CGI
		return proxy
	}, nil
}

func target(host string, port uint16) *url.URL {
	u := &url.URL{Scheme: "https", Host: net.JoinHostPort(host, strconv.Itoa(int(port))), Path: "/"}
	if port == 80 {
		u.Scheme = "http"
	}
	return u
}

// parse returns nil unless text is the address of a proxy that we can speak to.
func parse(text string) *url.URL {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil
	}
	return u
}

// SpeaksHTTP reports whether proxy takes plain HTTP requests, as well as tunnels.
func SpeaksHTTP(proxy *url.URL) bool { return strings.HasPrefix(proxy.Scheme, "http") }
