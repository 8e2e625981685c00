package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
)

// A pair is a text that the guest may see, and the one that it stands for.
type pair struct{ placeholder, value string }

// A substitution puts values into request headers, and takes them out of
// replies, since servers quote a key that they dislike.
type substitution struct {
	next  http.RoundTripper
	pairs []pair
}

func (s substitution) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(untraced{request.Context()})
	var fill []string
	for _, p := range s.pairs {
		fill = append(fill, p.placeholder, p.value)
	}
	filler, pairs := strings.NewReplacer(fill...), slices.Clone(s.pairs)
	replaceIn(request.Header, filler)
	if user, password, ok := request.BasicAuth(); ok {
		if plain := user + ":" + password; filler.Replace(plain) != plain {
			encode := base64.StdEncoding.EncodeToString
			basic := pair{encode([]byte(plain)), encode([]byte(filler.Replace(plain)))}
			request.Header.Set("Authorization", "Basic "+basic.value)
			pairs = append(pairs, basic)
		}
	}
	// Only a reply in the clear can be searched.
	request.Header.Set("Accept-Encoding", "identity")

	// One value may begin with another.
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(len(b.value), len(a.value)) })
	var hide []string
	for _, p := range pairs {
		hide = append(hide, p.value, p.placeholder)
	}
	hider := strings.NewReplacer(hide...)
	reply, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, errors.New(hider.Replace(err.Error())) // it may quote a malformed reply
	}
	replaceIn(reply.Header, hider)
	if reply.StatusCode != http.StatusSwitchingProtocols && request.Method != http.MethodHead {
		reply.Header.Del("Content-Length")
		reply.ContentLength = -1
		reply.Body = &scrubber{body: reply.Body, pairs: pairs, atEnd: func() { replaceIn(reply.Trailer, hider) }}
	}
	return reply, nil
}

// untraced hides the trace by which a reverse proxy would hand 1xx replies
// straight to the guest, unsearched.
type untraced struct{ context.Context }

func (c untraced) Value(key any) any {
	value := c.Context.Value(key)
	if _, isTrace := value.(*httptrace.ClientTrace); isTrace {
		return nil
	}
	return value
}

func replaceIn(header http.Header, replacer *strings.Replacer) {
	for _, values := range header {
		for i, value := range values {
			values[i] = replacer.Replace(value)
		}
	}
}

// A scrubber replaces values in a body. It holds back only what could be the
// start of one, so a stream's events pass as they come.
type scrubber struct {
	body  io.ReadCloser
	pairs []pair // longest value first
	atEnd func()

	held  []byte
	ready bytes.Buffer
	err   error
}

func (s *scrubber) Read(p []byte) (int, error) {
	for s.ready.Len() == 0 && len(p) > 0 {
		if s.err != nil {
			return 0, s.err
		}
		var n int
		if n, s.err = s.body.Read(p); s.err != nil {
			s.atEnd()
		}
		s.held = append(s.held, p[:n]...)
		s.release()
	}
	return s.ready.Read(p)
}

// release moves all that is decided from held to ready.
func (s *scrubber) release() {
	from, at := 0, 0 // held[from:at] is clean
scan:
	for ; at < len(s.held); at++ {
		for _, p := range s.pairs {
			n := min(len(p.value), len(s.held)-at)
			switch {
			case s.held[at] != p.value[0] || string(s.held[at:at+n]) != p.value[:n]:
			case n == len(p.value):
				s.ready.Write(s.held[from:at])
				s.ready.WriteString(p.placeholder)
				from, at = at+n, at+n-1
				continue scan
			case !errors.Is(s.err, io.EOF):
				break scan
			}
		}
	}
	s.ready.Write(s.held[from:at])
	s.held = s.held[:copy(s.held, s.held[at:])]
}

func (s *scrubber) Close() error { return s.body.Close() }
