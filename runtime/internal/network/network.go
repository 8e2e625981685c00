// Package network is the host's end of a guest's network. It ends the guest's
// TCP, UDP and DNS inside this process, judges each destination, and carries
// on through the host's own sockets, resolver and proxy.
//
// [Check] vets the settings, [New] makes a guest's network, [Network.Guest]
// says what to tell the guest, and [Network.Serve] carries its packets.
package network

import (
	"bufio"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/network/netlog"
	"github.com/hatchery/hatchery/runtime/internal/network/web"
)

// Options describe a guest's network.
type Options struct {
	// Sandbox gives the network's settings and the secrets.
	Sandbox config.Sandbox
	// StateDir is the context's own. It keeps the key of the context's CA.
	StateDir string
	// Log receives what was allowed and denied. [netlog.Print] shows it.
	Log io.Writer
	// Host is [System] if it is nil.
	Host *Host
}

// A Network is what one guest can reach.
type Network struct {
	settings
	host  Host
	log   *netlog.Writer
	names *nameTable
	roots *x509.CertPool

	plainHTTP, secretHTTP *web.Forwarder
	intercept             *web.Secrets

	ctx    context.Context // ended by Close
	cancel context.CancelFunc
}

// New reads the files and variables that the settings name. It opens no socket.
func New(options Options) (*Network, error) {
	n := &Network{host: System, log: netlog.NewWriter(options.Log), names: newNameTable()}
	if options.Host != nil {
		n.host = *options.Host
	}
	var err error
	if n.settings, err = newSettings(options.Sandbox, n.host.Getenv); err != nil {
		return nil, err
	}
	if n.roots, err = rootsWith(n.cas); err != nil {
		return nil, err
	}
	n.plainHTTP = web.NewForwarder(n.host.Dial, n.roots)
	n.secretHTTP = web.NewForwarder(n.dialName, n.roots)
	if n.intercept, err = web.NewSecrets(n.secrets, filepath.Join(options.StateDir, "secrets-ca.key"), n.secretHTTP); err != nil {
		return nil, err
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n, nil
}

// Guest returns what the guest needs to know. It holds no secret.
func (n *Network) Guest() protocol.Network {
	guest := protocol.Network{Interface: n.link, CAs: slices.Concat(n.cas, n.intercept.CAs())}
	if len(guest.CAs) > 0 {
		// For the programs that bring a list of their own.
		guest.Env = []string{
			"NODE_EXTRA_CA_CERTS=" + protocol.CAExtras,
			"PIP_CERT=" + protocol.CABundle,
			"REQUESTS_CA_BUNDLE=" + protocol.CABundle,
			"SSL_CERT_FILE=" + protocol.CABundle,
		}
	}
	for _, secret := range n.secrets {
		guest.Env = append(guest.Env, secret.Env+"="+secret.Placeholder())
	}
	return guest
}

// Serve carries the guest's frames until the stream ends or the network is
// closed, neither of which is an error. It then cuts the connections that came
// through the stream, and closes it. It may be called again, for another boot.
func (n *Network) Serve(stream io.ReadWriteCloser) error {
	defer stream.Close()
	if n.link == nil {
		return errors.New("cannot serve a network in mode none")
	}
	s, err := n.newSession(stream)
	if err != nil {
		return err
	}
	defer s.close()
	defer context.AfterFunc(s.ctx, func() { _ = stream.Close() })()

	frames, buf := bufio.NewReader(stream), new([protocol.MaxPacket]byte)
	for {
		packet, err := protocol.ReadFrame(frames, buf)
		if errors.Is(err, io.EOF) || s.ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		s.receive(packet)
	}
}

// Close cuts every connection, and makes Serve return.
func (n *Network) Close() error {
	n.cancel()
	n.plainHTTP.Close()
	n.secretHTTP.Close()
	n.log.Flush()
	return nil
}
