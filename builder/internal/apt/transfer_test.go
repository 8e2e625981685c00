package apt

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// serveInTurn answers the first requests with the handlers, and the rest with content.
func serveInTurn(t *testing.T, content string, handlers ...http.HandlerFunc) (address string, count *atomic.Int32) {
	shorten(t, &firstPause, time.Millisecond)
	count = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if turn := int(count.Add(1)); turn <= len(handlers) {
			handlers[turn-1](w, r)
		} else {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, count
}

func answer(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// sendPart promises the whole content, whatever range was asked for, and sends n bytes.
func sendPart(content string, n int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = io.WriteString(w, content[:n])
	}
}

func TestTransferRecovers(t *testing.T) {
	const content = "0123456789"
	shorten(t, &stallLimit, time.Second)
	stall := func(w http.ResponseWriter, r *http.Request) {
		sendPart(content, 3)(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	resumed := func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Range"); got != "bytes=4-" {
			t.Errorf("the range is %q", got)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
	for summary, handlers := range map[string][]http.HandlerFunc{
		"from a busy server":     {answer(503), answer(429), answer(500)},
		"from a dropped request": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		"from a cut":             {sendPart(content, 4), resumed},
		"without ranges":         {sendPart(content, 4), sendPart(content, 2), sendPart(content, 7), sendPart(content, 10)},
		"from silence":           {stall},
	} {
		t.Run(summary, func(t *testing.T) {
			address, _ := serveInTurn(t, content, handlers...)
			var got bytes.Buffer
			if err := fetchSized(t.Context(), address, 10, &got); err != nil || got.String() != content {
				t.Errorf("got %q, %v", &got, err)
			}
		})
	}
	address, _ := serveInTurn(t, "new text", sendPart("old text", 5))
	if got, err := fetchText(t.Context(), address); err != nil || string(got) != "new text" {
		t.Errorf("a file that changes between attempts gives %q, %v", got, err)
	}
}

func TestTransferGivesUp(t *testing.T) {
	for status, tries := range map[int]int32{404: 1, 401: 1, 502: attempts} {
		h := answer(status)
		address, count := serveInTurn(t, "late", h, h, h, h, h)
		_, err := fetchText(t.Context(), strings.Replace(address, "//", "//me:secret@", 1))
		wantError(t, err, address)
		if count.Load() != tries || strings.Contains(err.Error(), "secret") {
			t.Errorf("after %d tries, want %d: %v", count.Load(), tries, err)
		}
	}
	address, _ := serveInTurn(t, strings.Repeat("x", int(maxText)+1))
	_, err := fetchText(t.Context(), address)
	wantError(t, err, "larger than 16 MiB")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFullDiskIsNotRetried(t *testing.T) {
	address, count := serveInTurn(t, "x")
	if err := fetchSized(t.Context(), address, 1, fullDisk{}); !errors.Is(err, syscall.ENOSPC) || count.Load() != 1 {
		t.Errorf("after %d tries: %v", count.Load(), err)
	}
}

func TestTransferIsInterruptible(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	address, _ := serveInTurn(t, "", func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := fetchText(ctx, address); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestUntrustedCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(answer(200))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := fetchText(t.Context(), server.URL)
	wantError(t, err, "certificate", "SSL_CERT_FILE")
}

func TestLocalMirror(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("file addresses are for Unix")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a+b"), []byte("local"), 0o644))
	file := join("file://"+dir, "a+b")
	if got, err := fetchText(t.Context(), file); err != nil || string(got) != "local" {
		t.Errorf("got %q, %v", got, err)
	}
	h := http.RedirectHandler(file, http.StatusFound).ServeHTTP
	address, _ := serveInTurn(t, "", h, h, h, h, h)
	_, err := fetchText(t.Context(), address)
	wantError(t, err, "unsupported protocol")
}

func TestJoin(t *testing.T) {
	for name, want := range map[string]string{
		"./":                    "http://m.test/d",
		"pool/g++_1~a b%3a.deb": "http://m.test/d/pool/g%2b%2b_1~a%20b%253a.deb",
		"../../x?y":             "http://m.test/d/x%3Fy",
	} {
		if got := join("http://m.test/d", name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
