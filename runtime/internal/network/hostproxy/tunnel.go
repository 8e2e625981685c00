package hostproxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// maxReply bounds the header of a proxy's answer to CONNECT.
const maxReply = 64 << 10

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// Address returns the host and port at which a proxy listens.
func Address(via *url.URL) string {
	return net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), defaultPorts[via.Scheme]))
}

// Tunnel asks the proxy at the other end of conn for a connection to address.
// Roots verify an https proxy. If Tunnel fails, it closes conn.
func Tunnel(ctx context.Context, conn net.Conn, via *url.URL, address string, roots *x509.CertPool) (tunnel net.Conn, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	tunnel = conn
	if via.Scheme == "https" {
		tunnel = tls.Client(conn, &tls.Config{ServerName: via.Hostname(), RootCAs: roots})
	}
	if SpeaksHTTP(via) {
		err = connect(tunnel, via.User, address)
	} else {
		err = socks(tunnel, via, address)
	}
	if err != nil {
		_ = conn.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return tunnel, nil
}

func connect(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(byteByByte{io.LimitReader(conn, maxReply)}), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return nil
}

// byteByByte keeps a buffered reader from taking the server's first words
// along with the proxy's reply.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

func socks(conn net.Conn, via *url.URL, address string) error {
	dialer, err := proxy.FromURL(via, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", address)
	}
	return err
}

// dialled is a dialer whose connection is already made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
