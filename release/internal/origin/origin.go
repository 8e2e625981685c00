// Package origin reads the files of a release from a directory or a web
// server, through cut connections, stalls and servers that ignore Range. It
// checks sizes; whether the bytes are the right ones is the caller's concern.
package origin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// The ways in which a file can be other than the caller was told.
var (
	ErrMissing = errors.New("it is missing")
	ErrSize    = errors.New("it has the wrong size")
)

// An Origin is the place where a release's files lie side by side.
type Origin struct {
	dir    string
	base   *url.URL
	client *http.Client
	// stall is how long a server may stay silent.
	stall time.Duration
	// backoff is the pause before the first retry. Each further one doubles it.
	backoff time.Duration
}

// New returns the origin at an HTTP or HTTPS URL, or in a directory.
func New(location string) (*Origin, error) {
	o := &Origin{stall: 30 * time.Second, backoff: 500 * time.Millisecond}
	var err error
	if !strings.Contains(location, "://") {
		o.dir, err = filepath.Abs(location)
		return o, err
	}
	if o.base, err = url.Parse(location); err != nil {
		return nil, fmt.Errorf("the URL is malformed: %w", errors.Unwrap(err)) // the wrapper would print its password
	}
	if o.base.Scheme != "http" && o.base.Scheme != "https" || o.base.Host == "" {
		return nil, fmt.Errorf("%s is not an HTTP URL, an HTTPS URL or the path of a directory", o.base.Redacted())
	}
	proxy := httpproxy.FromEnvironment().ProxyFunc()
	// With HTTP/2, a retry would be one more stream on the connection that died.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	o.client = &http.Client{Transport: &http.Transport{
		Protocols:          &protocols,
		Proxy:              func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		DisableCompression: true, // offsets must count the file's own bytes
		IdleConnTimeout:    o.stall,
	}}
	return o, nil
}

// String returns the absolute directory, or the URL without its password.
func (o *Origin) String() string {
	if o.base == nil {
		return o.dir
	}
	return o.base.Redacted()
}

// ReadAll returns a small file whose size is not known beforehand.
func (o *Origin) ReadAll(ctx context.Context, name string, limit int64) ([]byte, error) {
	r := o.Open(ctx, name, unknown)
	defer r.Close()
	for failures := 0; ; failures++ {
		var data []byte
		err := r.connect(0, unknown)
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(r.body, limit+1))
		}
		if int64(len(data)) > limit {
			return nil, fmt.Errorf("%w: more than %d bytes", ErrSize, limit)
		}
		if err == nil {
			return data, nil
		}
		if err = r.pause(err, failures); err != nil {
			return nil, err
		}
	}
}

// openFile is [Reader.connect] for a directory.
func (r *Reader) openFile(offset, until int64) error {
	f, err := os.Open(filepath.Join(r.origin.dir, r.name))
	if errors.Is(err, os.ErrNotExist) {
		return ErrMissing
	} else if err != nil {
		return err
	}
	info, err := f.Stat()
	if err != nil {
		return errors.Join(err, f.Close())
	}
	if until == unknown {
		until = info.Size()
	}
	r.next, r.end = offset, until
	r.body = struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(f, offset, until-offset), f}
	return r.checkSize(info.Size())
}
