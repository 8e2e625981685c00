package releasetest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// A Server serves a release's directory, and keeps count.
type Server struct {
	URL string

	mu       sync.Mutex
	dir      string
	fault    Fault
	requests map[string]int
	sent     int64
}

// A Fault is a way for a [Server] to misbehave. The zero Fault is none.
type Fault struct {
	IgnoreRange bool
	// Once After bytes in all have been sent, Then is called, and the
	// connection is cut. It happens only once.
	After int64
	Then  func()
}

// Serve starts a server of dir, which lasts as long as the test.
func Serve(t testing.TB, dir string) *Server {
	s := &Server{}
	s.Reset(dir, Fault{})
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Reset changes what the server serves and how, and zeroes its counts.
func (s *Server) Reset(dir string, fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir, s.fault, s.requests, s.sent = dir, fault, map[string]int{}, 0
}

// Requests returns how often the file of that name was asked for, or any if name is "".
func (s *Server) Requests(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[name]
}

// Sent returns how many bytes of content were sent.
func (s *Server) Sent() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests[path.Base(r.URL.Path)]++
	s.requests[""]++
	if s.fault.IgnoreRange {
		r.Header.Del("Range")
	}
	files := http.FileServer(http.Dir(s.dir))
	s.mu.Unlock()
	files.ServeHTTP(counter{w, s}, r)
}

type counter struct {
	http.ResponseWriter
	server *Server
}

func (c counter) Write(p []byte) (int, error) {
	s := c.server
	s.mu.Lock()
	then := s.fault.Then
	due := then != nil && s.sent >= s.fault.After
	if due {
		s.fault.Then = nil
	} else {
		s.sent += int64(len(p))
	}
	s.mu.Unlock()
	if due {
		_ = http.NewResponseController(c.ResponseWriter).Flush()
		then()
		panic(http.ErrAbortHandler)
	}
	return c.ResponseWriter.Write(p)
}

// AwaitSize waits until a client has written that much to a file that matches
// the pattern. What a server has sent may still be on its way.
func AwaitSize(t testing.TB, pattern string, size int64) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		paths, _ := filepath.Glob(pattern)
		for _, file := range paths {
			if info, err := os.Stat(file); err == nil && info.Size() >= size {
				return
			}
		}
	}
	t.Errorf("%s never reached %d bytes", pattern, size)
}
