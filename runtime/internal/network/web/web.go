// Package web handles the guest's connections that the host must read as HTTP:
// requests that get a secret ([Secrets]), and plain requests that have to pass
// the host's proxy ([Forwarder]).
package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync"
	"time"
)

const (
	maxHeader = 64 << 10
	// maxRequests is how many a Forwarder has in flight.
	maxRequests = 512
)

// quiet drops the complaints of net/http, which a guest could cause at will.
var quiet = log.New(io.Discard, "", 0)

// A Target is the server that a connection was allowed to reach. All its
// requests go there, whatever they say.
type Target struct {
	Host string
	Port uint16
	// Failed hears why a request got no reply from the server.
	Failed func(error)
}

func (t Target) authority(scheme string) string {
	if scheme == "http" && t.Port == 80 || scheme == "https" && t.Port == 443 {
		return t.Host
	}
	return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port)))
}

// A Forwarder passes requests on, and replies back as they arrive.
type Forwarder struct {
	transport *http.Transport
	requests  chan struct{}
}

type proxyKey struct{}

// NewForwarder returns a Forwarder that connects with dial and trusts roots.
func NewForwarder(dial func(ctx context.Context, network, address string) (net.Conn, error), roots *x509.CertPool) *Forwarder {
	return &Forwarder{requests: make(chan struct{}, maxRequests), transport: &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			proxy, _ := r.Context().Value(proxyKey{}).(*url.URL)
			return proxy, nil
		},
		DialContext:            dial,
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:    time.Minute,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		DisableCompression:     true,
		MaxIdleConns:           64,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}}
}

// ServeThrough hands conn's plain requests to a proxy, until conn is closed.
// Most proxies refuse a tunnel to port 80.
func (f *Forwarder) ServeThrough(ctx context.Context, conn net.Conn, to Target, proxy *url.URL) {
	serve(context.WithValue(ctx, proxyKey{}, proxy), conn, nil, f.handler("http", to, f.transport))
}

// Close drops the idle connections.
func (f *Forwarder) Close() { f.transport.CloseIdleConnections() }

func (f *Forwarder) handler(scheme string, to Target, transport http.RoundTripper) http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			in := r.In.URL
			r.Out.Host = to.authority(scheme)
			r.Out.URL = &url.URL{Scheme: scheme, Host: r.Out.Host, Path: in.Path, RawPath: in.RawPath, RawQuery: in.RawQuery}
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				to.Failed(err)
			}
			http.Error(w, "hatchery: cannot reach "+to.Host+": "+err.Error(), http.StatusBadGateway)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// CONNECT would lead elsewhere, and TRACE would send a secret back.
		if r.Method == http.MethodConnect || r.Method == http.MethodTrace {
			http.Error(w, "hatchery: "+r.Method+" is not passed on", http.StatusMethodNotAllowed)
			return
		}
		select {
		case f.requests <- struct{}{}:
			defer func() { <-f.requests }()
			_ = http.NewResponseController(w).EnableFullDuplex()
			proxy.ServeHTTP(w, r)
		default:
			http.Error(w, "hatchery: too many requests at once", http.StatusServiceUnavailable)
		}
	})
}

// serve answers the requests on conn, under TLS if config is set, and returns
// once conn is closed.
func serve(ctx context.Context, conn net.Conn, config *tls.Config, handler http.Handler) {
	watched := &watchedConn{Conn: conn, closed: make(chan struct{})}
	listener := &oneConn{next: watched, watched: watched}
	if config != nil {
		listener.next = tls.Server(watched, config)
	}
	server := &http.Server{
		Handler:        handler,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: maxHeader,
		HTTP2:          &http.HTTP2Config{MaxConcurrentStreams: 100, MaxReadFrameSize: 64 << 10, MaxReceiveBufferPerConnection: 256 << 10},
		ErrorLog:       quiet,
	}
	_ = server.Serve(listener) // always net.ErrClosed
}

type watchedConn struct {
	net.Conn
	once   sync.Once
	closed chan struct{}
}

func (c *watchedConn) Close() error {
	defer c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// oneConn is a listener that yields one connection, and ends when that does.
type oneConn struct {
	next    net.Conn
	watched *watchedConn
}

func (l *oneConn) Accept() (net.Conn, error) {
	if conn := l.next; conn != nil {
		l.next = nil
		return conn, nil
	}
	<-l.watched.closed
	return nil, net.ErrClosed
}

func (l *oneConn) Addr() net.Addr { return l.watched.LocalAddr() }
func (l *oneConn) Close() error   { return nil }
