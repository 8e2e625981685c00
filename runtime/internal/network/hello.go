package network

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
)

// maxHello bounds the TLS records that may hold a ClientHello.
const maxHello = 64 << 10

// A helloGuard is a guest's connection whose reads fail if it opens with a TLS
// ClientHello for the wrong server. Sites share addresses, and an allowed
// site's would otherwise be a way to its neighbours.
type helloGuard struct {
	*guestConn
	judge  func(name string) error
	passed io.Reader
}

func guardHello(conn *guestConn, judge func(name string) error) *helloGuard {
	return &helloGuard{guestConn: conn, judge: judge}
}

// Read checks at its first call, so a server may still be the first to speak.
func (g *helloGuard) Read(p []byte) (int, error) {
	if g.passed == nil {
		name, all, err := serverName(g.guestConn)
		if err == nil && name != "" {
			err = g.judge(name)
		}
		if err != nil {
			return 0, err
		}
		g.passed = all
	}
	return g.passed.Read(p)
}

// serverName returns the name that a stream's ClientHello asks for, if it
// opens with one, and a reader of the whole stream.
func serverName(stream io.Reader) (name string, all io.Reader, err error) {
	in := bufio.NewReader(stream)
	// A handshake record, of major version 3.
	for i, want := range []byte{22, 3} {
		start, err := in.Peek(i + 1)
		if err != nil && err != io.EOF {
			return "", nil, err
		} else if err != nil || start[i] != want {
			return "", in, nil
		}
	}
	var seen bytes.Buffer
	enough := errors.New("the hello has been read")
	err = tls.Server(deafConn{in: io.TeeReader(io.LimitReader(in, maxHello), &seen)}, &tls.Config{
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			name = strings.ToLower(hello.ServerName)
			return nil, enough
		},
	}).Handshake()
	if !errors.Is(err, enough) {
		return "", nil, err
	}
	return name, io.MultiReader(&seen, in), nil
}

// deafConn lets crypto/tls read from in, and drops what it writes.
type deafConn struct {
	net.Conn
	in io.Reader
}

func (c deafConn) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c deafConn) Write(p []byte) (int, error) { return len(p), nil }
