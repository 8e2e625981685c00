package viewer

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestWhoIsServed(t *testing.T) {
	const host = "127.0.0.1:6080"
	options := Options{
		Host: host, NoVNC: fstest.MapFS{"core/rfb.js": {}, "core/page.html": {}, "app/ui.js": {}},
		Dial: func(context.Context) (net.Conn, error) { return nil, errors.New("stopped") },
	}
	handler, url := New(options)
	_, another := New(options)
	for _, test := range []struct {
		summary, url, host, origin string
		status                     int
	}{
		{summary: "the page", url: url, status: http.StatusOK},
		{summary: "without its slash", url: strings.TrimSuffix(url, "/"), status: http.StatusFound},
		{summary: "a module", url: url + "core/rfb.js", origin: "http://" + host, status: http.StatusOK},
		{summary: "the socket gets as far as the desktop", url: url + "socket", origin: "http://" + host, status: http.StatusBadGateway},
		{summary: "no token", url: "http://" + host + "/", status: http.StatusForbidden},
		{summary: "another viewer's token", url: another, status: http.StatusForbidden},
		{summary: "another host name", url: url, host: "rebound.example:6080", status: http.StatusForbidden},
		{summary: "another port's page", url: url + "socket", origin: "http://127.0.0.1:3000", status: http.StatusForbidden},
		{summary: "a socket without an origin", url: url + "socket", status: http.StatusForbidden},
		{summary: "noVNC's own application", url: url + "app/ui.js", status: http.StatusNotFound},
		{summary: "a way out", url: url + "core/../app/ui.js", status: http.StatusNotFound},
		{summary: "no script", url: url + "core/page.html", status: http.StatusNotFound},
	} {
		request, response := httptest.NewRequest(http.MethodGet, test.url, nil), httptest.NewRecorder()
		request.Host = cmp.Or(test.host, host)
		request.Header.Set("Origin", test.origin)
		handler.ServeHTTP(response, request)
		if response.Code != test.status {
			t.Errorf("%s: got status %d, want %d", test.summary, response.Code, test.status)
		}
	}
}
