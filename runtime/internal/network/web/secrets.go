package web

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"net"
	"slices"

	"github.com/hatchery/hatchery/runtime/internal/network/policy"
)

// A Secret is a value that the guest knows only by its placeholder.
type Secret struct {
	Env, Value string
	// Hosts are the names and ports whose requests may carry the value.
	Hosts []policy.Rule
}

// Placeholder returns what the guest has in the value's stead. It is the same
// at every boot, so programs may store it.
func (s Secret) Placeholder() string { return "hatchery-" + s.Env + "-placeholder" }

func (s Secret) goesTo(host string, port uint16) bool {
	return slices.ContainsFunc(s.Hosts, func(r policy.Rule) bool { return r.HasName(host) && r.HasPort(port) })
}

// Secrets stands between the guest and the hosts of its secrets.
type Secrets struct {
	list      []Secret
	authority *authority
	forwarder *Forwarder
}

// NewSecrets creates keyFile, the key of the context's CA, if there are
// secrets and it is not there yet.
func NewSecrets(list []Secret, keyFile string, forwarder *Forwarder) (*Secrets, error) {
	s := &Secrets{list: list, forwarder: forwarder}
	if len(list) == 0 {
		return s, nil
	}
	var domains []string
	for _, secret := range list {
		for _, host := range secret.Hosts {
			domains = append(domains, host.Domain())
		}
	}
	var err error
	s.authority, err = newAuthority(keyFile, domains)
	return s, err
}

// CAs returns, as PEM, what the guest must trust for the secrets to work.
func (s *Secrets) CAs() []string {
	if s.authority == nil {
		return nil
	}
	return []string{string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.authority.certificate.Raw}))}
}

// Names reports whether a secret goes to host, at any port.
func (s *Secrets) Names(host string) bool {
	return slices.ContainsFunc(s.list, func(secret Secret) bool {
		return slices.ContainsFunc(secret.Hosts, func(r policy.Rule) bool { return r.HasName(host) })
	})
}

// For returns the variables of the secrets that go to a server.
func (s *Secrets) For(host string, port uint16) (envs []string) {
	for _, secret := range s.list {
		if secret.goesTo(host, port) {
			envs = append(envs, secret.Env)
		}
	}
	return envs
}

// Serve answers conn's TLS in the target's name, and passes its requests on
// with the target's secrets in them, until conn is closed.
func (s *Secrets) Serve(ctx context.Context, conn net.Conn, to Target) {
	transport := substitution{next: s.forwarder.transport}
	for _, secret := range s.list {
		if secret.goesTo(to.Host, to.Port) {
			transport.pairs = append(transport.pairs, pair{secret.Placeholder(), secret.Value})
		}
	}
	serve(ctx, conn, &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.authority.issue(to.Host) },
		NextProtos:     []string{"h2", "http/1.1"},
	}, s.forwarder.handler("https", to, transport))
}
