package network

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

const (
	value       = "sk-the-real-value"
	placeholder = "hatchery-API_KEY-placeholder"
)

// secretRig serves handler as api.test, which gets API_KEY, as second.test,
// which gets another secret, and as other.test.
func secretRig(t *testing.T, handler http.HandlerFunc, env ...string) *rig {
	ca := fakenet.NewCA(t)
	r := newRig(t, config.Sandbox{
		Network: config.Network{CACertificates: []string{ca.File}},
		Secrets: []config.Secret{{Env: "API_KEY", Hosts: []string{"api.test", "*.api.test"}}, {Env: "SECOND", Hosts: []string{"second.test"}}},
	}, append(env, "API_KEY", value+"\r\n", "SECOND", "another")...)
	names := []string{"api.test", "eu.api.test", "second.test", "other.test"}
	for _, name := range names {
		r.Name(t, name, "203.0.113.1")
	}
	r.Place(t, ca.HTTPS(t, handler, names...), "203.0.113.1:443", "203.0.113.1:8443", "api.test:443")
	r.Place(t, fakenet.HTTP(t, handler), "203.0.113.1:80")
	return r
}

// shout repeats a request in capitals, which nothing takes for a secret.
func shout(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	fmt.Fprint(w, strings.ToUpper(r.Host+r.RequestURI+" "+r.Header.Get("X-Key")+password))
}

func TestSecretGoesOnlyToItsHosts(t *testing.T) {
	r := secretRig(t, shout)
	for url, want := range map[string]string{
		"https://api.test/":                "api.test/ key " + value,
		"https://eu.api.test/":             "eu.api.test/ key " + value,
		"https://api.test/?" + placeholder: "api.test/?" + placeholder + " key " + value,
		"https://second.test/":             "second.test/ key " + placeholder,
		"https://other.test/":              "other.test/ key " + placeholder,
		"https://api.test:8443/":           "api.test:8443/ key " + placeholder,
		"http://api.test/":                 "api.test/ key " + placeholder,
	} {
		equal(t, r.get(url, "X-Key", "key "+placeholder), strings.ToUpper(want))
	}
	equal(t, r.get("https://git:"+placeholder+"@api.test/"), strings.ToUpper("api.test/ "+value))
	equal(t, r.get("https://api.test/", "X-Key", placeholder, "Host", "other.test"), strings.ToUpper("api.test/ "+value))

	told := string(must(json.Marshal(r.network.Guest()))(t))
	contains(t, told, "API_KEY="+placeholder)
	contains(t, r.log(), "api.test:443  (may carry API_KEY)")
	if all := told + r.log(); strings.Contains(all, value) || strings.Contains(all, "PRIVATE KEY") {
		t.Errorf("a secret is in:\n%s", all)
	}
}

func TestSecretThroughAProxy(t *testing.T) {
	r := secretRig(t, shout, "HTTPS_PROXY", fakenet.ProxyLogin+"@proxy.test:3128")
	r.Place(t, fakenet.HTTP(t, r.Proxy()), "proxy.test:3128")
	equal(t, r.get("https://api.test/", "X-Key", placeholder), strings.ToUpper("api.test/ "+value))
	equal(t, r.takeDialled(), "proxy.test:3128")
}

func TestSecretNeedsAVerifiedServer(t *testing.T) {
	r := secretRig(t, shout)
	r.Place(t, fakenet.NewCA(t).HTTPS(t, func(http.ResponseWriter, *http.Request) { t.Error("the impostor got a request") }, "api.test"), "203.0.113.1:443")
	contains(t, r.get("https://api.test/", "X-Key", placeholder), "cannot reach api.test", "certificate")
	contains(t, r.log(), "api.test:443  (failed: tls: failed to verify")

	r.Name(t, "second.test", "10.1.1.1")
	contains(t, r.get("https://second.test/"), refused)
}

func TestQuotedSecretDoesNotReachTheGuest(t *testing.T) {
	r := secretRig(t, func(w http.ResponseWriter, r *http.Request) {
		quoted := r.Header.Get("X-Key") + " " + r.Header.Get("Authorization")
		w.Header().Set("X-Quoted", quoted)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Trailer", "X-Last")
		fmt.Fprint(w, quoted)
		w.Header().Set("X-Last", quoted)
	})
	config := r.client.Transport.(*http.Transport).TLSClientConfig.Clone()
	config.ServerName = "api.test"
	conn := tls.Client(r.open("tcp", "api.test:443"), config)
	basic := base64.StdEncoding.EncodeToString([]byte("git:" + placeholder))
	fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: api.test\r\nConnection: close\r\nX-Key: %s\r\nAuthorization: Basic %s\r\n\r\n", placeholder, basic)
	wire := string(must(io.ReadAll(conn))(t))
	if strings.Count(wire, placeholder+" Basic "+basic) != 3 || strings.Contains(wire, value) {
		t.Errorf("want the placeholders in the header, the body and the trailer, and no value:\n%s", wire)
	}
}

func TestRepliesStream(t *testing.T) {
	next := make(chan string)
	r := secretRig(t, func(w http.ResponseWriter, _ *http.Request) {
		for event := "start"; event != ""; event = <-next {
			fmt.Fprintln(w, event)
			w.(http.Flusher).Flush()
		}
	})
	defer close(next)
	reply := must(r.client.Get("https://api.test/"))(t) //nolint:bodyclose // it is
	defer reply.Body.Close()
	lines := bufio.NewReader(reply.Body)
	equal(t, must(lines.ReadString('\n'))(t), "start\n")
	for _, event := range []string{"one", "two sk-"} {
		next <- event
		equal(t, must(lines.ReadString('\n'))(t), event+"\n")
	}
}

func TestWebSocketCarriesASecret(t *testing.T) {
	r := secretRig(t, func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			defer conn.CloseNow() //nolint:errcheck // the client judges
			kind, text, _ := conn.Read(r.Context())
			_ = conn.Write(r.Context(), kind, fmt.Append(text, r.Header.Get("X-Key") == value))
		}
	})
	conn, _, err := websocket.Dial(t.Context(), "wss://api.test/", //nolint:bodyclose // conn owns it
		&websocket.DialOptions{HTTPClient: r.client, HTTPHeader: http.Header{"X-Key": {placeholder}}})
	equal(t, must(conn, err)(t).Write(t.Context(), websocket.MessageText, []byte("real: ")), nil)
	_, text, err := conn.Read(t.Context())
	equal(t, string(must(text, err)(t)), "real: true")
}

func TestCAOutlivesABoot(t *testing.T) {
	options := Options{
		Sandbox:  config.Sandbox{Secrets: []config.Secret{{Env: "KEY", Hosts: []string{"api.test"}}}},
		StateDir: t.TempDir(), Log: io.Discard, Host: &Host{Getenv: environment("KEY", value)},
	}
	boot := func() *x509.Certificate {
		block, _ := pem.Decode([]byte(must(New(options))(t).Guest().CAs[0]))
		return must(x509.ParseCertificate(block.Bytes))(t)
	}
	first := boot()
	equal(t, fmt.Sprint(first.PermittedDNSDomains), "[api.test]")
	equal(t, boot().CheckSignatureFrom(first), nil)
	options.StateDir = t.TempDir()
	if boot().CheckSignatureFrom(first) == nil {
		t.Error("two contexts share a CA")
	}
	equal(t, os.WriteFile(filepath.Join(options.StateDir, "secrets-ca.key"), nil, 0o600), nil)
	_, err := New(options)
	contains(t, fmt.Sprint(err), "secrets-ca.key", "not a PEM file")
}
