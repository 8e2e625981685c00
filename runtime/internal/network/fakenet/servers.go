package fakenet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Must ends the test if a call failed: Must(os.Open(path))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// TCP serves connections on loopback until the test ends.
func TCP(t testing.TB, serve func(*net.TCPConn)) net.Addr {
	t.Helper()
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn.(*net.TCPConn))
			}()
		}
	}()
	return listener.Addr()
}

// Echo sends back what it reads.
func Echo(conn *net.TCPConn) { _, _ = io.Copy(conn, io.MultiReader(conn)) }

// EchoAtEnd answers only after the client's half-close.
func EchoAtEnd(conn *net.TCPConn) {
	if all, err := io.ReadAll(conn); err == nil {
		_, _ = conn.Write(all)
	}
}

// UDPEcho sends back each datagram until the test ends.
func UDPEcho(t testing.TB) net.Addr {
	t.Helper()
	conn := Must(net.ListenPacket("udp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for buf := make([]byte, 1<<16); ; {
			n, from, err := conn.ReadFrom(buf)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo(buf[:n], from)
		}
	}()
	return conn.LocalAddr()
}

// HTTP serves plain requests on loopback until the test ends.
func HTTP(t testing.TB, handler http.HandlerFunc) net.Addr {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr()
}

// A CA is a private certificate authority.
type CA struct {
	// PEM is its certificate, which File holds.
	PEM, File   string
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewCA makes a CA that nothing trusts yet.
func NewCA(t testing.TB) *CA {
	t.Helper()
	ca := &CA{File: filepath.Join(t.TempDir(), "ca.pem"), key: Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)}
	ca.certificate = &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test CA " + rand.Text()}, KeyUsage: x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true,
	}
	der := ca.sign(t, ca.certificate)
	ca.certificate = Must(x509.ParseCertificate(der))(t)
	ca.PEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	if err := os.WriteFile(ca.File, []byte(ca.PEM), 0o600); err != nil {
		t.Fatal(err)
	}
	return ca
}

func (ca *CA) sign(t testing.TB, template *x509.Certificate) []byte {
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, -1), time.Now().AddDate(0, 0, 1)
	return Must(x509.CreateCertificate(rand.Reader, template, ca.certificate, ca.key.Public(), ca.key))(t)
}

// HTTPS serves requests for names, on loopback, until the test ends.
func (ca *CA) HTTPS(t testing.TB, handler http.HandlerFunc, names ...string) net.Addr {
	t.Helper()
	der := ca.sign(t, &x509.Certificate{Subject: pkix.Name{CommonName: names[0]}, DNSNames: names})
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: ca.key}}, NextProtos: []string{"h2", "http/1.1"}}
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // tests fail handshakes on purpose
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr()
}
