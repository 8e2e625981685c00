package origin

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
)

var content = func() (text []byte) {
	for i := range 10000 {
		text = fmt.Appendf(text, "%09d\n", i)
	}
	return text
}()

var size = int64(len(content))

// A handler answers the nth request, counting from 1.
type handler func(n int64, w http.ResponseWriter, r *http.Request)

func whole(_ int64, w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "file", time.Time{}, bytes.NewReader(content))
}

// limited ends a response after some bytes of its body.
type limited struct {
	http.ResponseWriter
	left int
	then func()
}

func (l *limited) Write(p []byte) (int, error) {
	if len(p) < l.left {
		l.left -= len(p)
		return l.ResponseWriter.Write(p)
	}
	_, _ = l.ResponseWriter.Write(p[:l.left])
	_ = http.NewResponseController(l.ResponseWriter).Flush()
	if l.then != nil {
		l.then()
	}
	panic(http.ErrAbortHandler)
}

func serve(t *testing.T, h handler) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h(requests.Add(1), w, r) }))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func impatient(t *testing.T, location string) *Origin {
	t.Helper()
	o, err := New(location)
	if err != nil {
		t.Fatal(err)
	}
	o.backoff = time.Microsecond
	return o
}

// readParts reads the first tenth and the second half, and checks them.
func readParts(t *testing.T, o *Origin) error {
	r := o.Open(t.Context(), "file", size)
	defer r.Close()
	for _, part := range [][2]int64{{0, size / 10}, {size / 2, size}} {
		for offset := part[0]; offset < part[1]; offset += 5000 {
			got := make([]byte, 5000)
			if err := r.Fill(got, offset, part[1]); err != nil {
				return err
			}
			if !bytes.Equal(got, content[offset:offset+5000]) {
				t.Fatalf("wrong bytes at %d: %.20q", offset, got)
			}
		}
	}
	return nil
}

func TestServers(t *testing.T) {
	status := func(code int) handler {
		return func(_ int64, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	streamed := func(body []byte) handler { // with no Content-Length
		return func(_ int64, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
	}
	for _, test := range []struct {
		summary  string
		handler  handler
		requests int64
		err      string
		is       error
	}{
		{summary: "a good server", handler: whole, requests: 2},
		{summary: "one that ignores Range is read once", handler: streamed(content), requests: 1},
		{summary: "cuts that leave progress are not counted", requests: 4 + 17, handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			whole(n, &limited{ResponseWriter: w, left: 3000}, r)
		}},
		{summary: "a cut, and Range ignored", requests: 2, handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			if r.Header.Del("Range"); n == 1 {
				w = &limited{ResponseWriter: w, left: 70001}
			}
			whole(n, w, r)
		}},
		{summary: "the same cut for ever", requests: 1 + maxRetries, err: "ended early (tried 6 times)", handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			whole(n, &limited{ResponseWriter: w, left: 70001}, r)
		}},
		{summary: "shorter ranges than were asked for", requests: 6, handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			var start int
			_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d", &start)
			r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", start, start+12000))
			whole(n, w, r)
		}},
		{summary: "busy for a while", requests: 4, handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			if n > 2 {
				whole(n, w, r)
				return
			}
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
		{summary: "a redirect is followed once", requests: 3, handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/file" {
				http.Redirect(w, r, "/blob", http.StatusFound)
				return
			}
			whole(n, w, r)
		}},
		{summary: "and again when its address has expired", requests: 5, handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/file":
				http.Redirect(w, r, fmt.Sprint("/", n+1), http.StatusFound)
			case fmt.Sprint("/", n):
				whole(n, w, r)
			default:
				w.WriteHeader(http.StatusForbidden)
			}
		}},
		{summary: "broken for good", handler: status(http.StatusBadGateway), requests: 1 + maxRetries, err: "502 Bad Gateway (tried 6 times)"},
		{summary: "forbidden", handler: status(http.StatusForbidden), requests: 1, err: "403 Forbidden"},
		{summary: "missing", handler: status(http.StatusNotFound), requests: 1, err: "404", is: ErrMissing},
		{summary: "longer, with no stated length", handler: streamed(append(bytes.Clone(content), 0)), requests: 1, err: "goes on past", is: ErrSize},
		{summary: "shorter", requests: 1, err: "99999 bytes instead of 100000", is: ErrSize, handler: func(_ int64, w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "file", time.Time{}, bytes.NewReader(content[1:]))
		}},
		{summary: "another range", requests: 1, err: `"bytes 7-9/100000" when asked for byte 0`, handler: func(n int64, w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Range", "bytes=7-9")
			whole(n, w, r)
		}},
	} {
		t.Run(test.summary, func(t *testing.T) {
			url, requests := serve(t, test.handler)
			err := readParts(t, impatient(t, url))
			if (err == nil) != (test.err == "") || !strings.Contains(fmt.Sprint(err), test.err) || test.is != nil && !errors.Is(err, test.is) {
				t.Errorf("got the error %v, want %q", err, test.err)
			}
			if got := requests.Load(); got != test.requests {
				t.Errorf("it took %d requests, want %d", got, test.requests)
			}
		})
	}
}

func TestStalledServer(t *testing.T) {
	url, _ := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		hang := func() { <-r.Context().Done() }
		switch n {
		case 1:
			hang()
		case 2:
			whole(n, &limited{w, 1234, hang}, r)
		default:
			whole(n, w, r)
		}
	})
	o := impatient(t, url)
	o.stall = 500 * time.Millisecond
	if err := readParts(t, o); err != nil {
		t.Error(err)
	}
}

func TestInterruptEndsThePause(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url, _ := serve(t, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		time.AfterFunc(50*time.Millisecond, cancel)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	o := impatient(t, url)
	o.backoff = time.Hour
	if _, err := o.ReadAll(ctx, "file", size); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestReadAll(t *testing.T) {
	url, _ := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			w = &limited{ResponseWriter: w, left: 10}
		}
		whole(n, w, r)
	})
	o := impatient(t, url)
	if got, err := o.ReadAll(t.Context(), "file", size); err != nil || !bytes.Equal(got, content) {
		t.Errorf("after a cut: %d bytes, %v", len(got), err)
	}
	if _, err := o.ReadAll(t.Context(), "file", size-1); !errors.Is(err, ErrSize) {
		t.Errorf("over the limit: %v", err)
	}
}

func TestProxy(t *testing.T) {
	direct, directRequests := serve(t, whole)
	// Loopback is never proxied. This is another name for the same server.
	direct = strings.Replace(direct, "127.0.0.1", "0.0.0.0", 1)
	proxy, proxied := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != direct+"/file" {
			t.Errorf("the proxy was asked for %s", r.RequestURI)
		}
		whole(n, w, r)
	})
	for name, value := range map[string]string{"HTTP_PROXY": proxy, "NO_PROXY": "", "no_proxy": ""} {
		t.Setenv(name, value)
	}
	if err := readParts(t, impatient(t, direct)); err != nil || proxied.Load() != 2 || directRequests.Load() != 0 {
		t.Errorf("%d requests through the proxy and %d past it: %v", proxied.Load(), directRequests.Load(), err)
	}
}

func TestHTTPS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 1 {
			t.Errorf("the request came by %s", r.Proto)
		}
		whole(1, w, r)
	}))
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	err := readParts(t, impatient(t, server.URL))
	if !strings.Contains(hint.Of(err), "certificates") || strings.Contains(err.Error(), "tried") {
		t.Errorf("an unknown certificate gave %v (%s)", err, hint.Of(err))
	}
	o := impatient(t, server.URL)
	o.client.Transport.(*http.Transport).TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	if err := readParts(t, o); err != nil {
		t.Error(err)
	}
}

func TestPasswordIsSentButNeverShown(t *testing.T) {
	url, _ := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		whole(n, w, r)
	})
	o := impatient(t, strings.Replace(url, "//", "//me:hunter2@", 1))
	if err := readParts(t, o); err != nil || strings.Contains(o.String(), "hunter2") {
		t.Errorf("%s: %v", o, err)
	}
	for _, bad := range []string{"ftp://me:hunter2@127.0.0.1/", "http://me:hunter2@127.0.0.1:port/", "http:///path"} {
		if _, err := New(bad); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", bad, err)
		}
	}
}

func FuzzAcceptRange(f *testing.F) {
	for _, seed := range []string{"bytes 0-99/100", "bytes 50-50/*", "bytes 60-40/100", "bytes */100", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		r := Reader{size: 100}
		if r.acceptRange(header, 50) == nil && (r.next < 0 || r.next > 50 || r.end <= 50 || r.end > 100) {
			t.Errorf("%q was taken for %d-%d", header, r.next, r.end)
		}
	})
}
