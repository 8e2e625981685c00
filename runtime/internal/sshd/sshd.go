// Package sshd lets ssh clients into a guest that has no sshd. [Serve] speaks
// the protocol on the host, over a ProxyCommand's standard streams, and
// [Target] tells OpenSSH how to start that command.
package sshd

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/network/relay"
)

// Serve answers one client until it leaves or ctx ends, and then ends its
// commands. It offers sessions, sftp, and connections into the guest. It offers
// nothing that leads out, such as -R or the agent, which no policy would judge.
//
// Neither end proves who it is. The client started this process, which can
// reach the guest only because it runs as the guest's owner.
func Serve(ctx context.Context, in io.Reader, out io.Writer, agent guest.Client) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	key, err := ssh.NewSignerFromKey(private)
	if err != nil {
		return err
	}
	config := &ssh.ServerConfig{NoClientAuth: true, ServerVersion: "SSH-2.0-Hatchery"}
	config.AddHostKey(key)

	var channels sync.WaitGroup
	defer channels.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	streams := newStdio(in, out)
	context.AfterFunc(ctx, func() { _ = streams.Close() })
	client, offers, requests, err := ssh.NewServerConn(streams, config)
	if err != nil {
		return fmt.Errorf("cannot greet the ssh client: %w", err)
	}
	go ssh.DiscardRequests(requests)
	for offer := range offers {
		channels.Go(func() {
			if offer.ChannelType() == "session" {
				serveSession(ctx, offer, agent, client.User())
			} else {
				serveForward(ctx, offer, agent)
			}
		})
	}
	return nil
}

// serveForward handles the channels of -L, -D and -W.
func serveForward(ctx context.Context, offer ssh.NewChannel, agent guest.Client) {
	var tcp struct { // RFC 4254, section 7.2
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	var unix struct { // OpenSSH's PROTOCOL, section 2.4
		Path string
		Rest []byte `ssh:"rest"`
	}
	var network, address string
	switch kind, data := offer.ChannelType(), offer.ExtraData(); {
	case kind == "direct-tcpip" && ssh.Unmarshal(data, &tcp) == nil:
		network, address = "tcp", net.JoinHostPort(tcp.Host, strconv.Itoa(int(tcp.Port)))
	case kind == "direct-streamlocal@openssh.com" && ssh.Unmarshal(data, &unix) == nil:
		network, address = "unix", unix.Path
	default:
		_ = offer.Reject(ssh.UnknownChannelType, "not supported")
		return
	}
	server, err := agent.Dial(ctx, network, address)
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer server.Close()
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	relay.Join(channel, server)
}

// stdio is a connection made of two streams. Closing it ends a blocked read,
// which closing standard input would not.
type stdio struct {
	net.Conn
	out io.Writer
}

func newStdio(in io.Reader, out io.Writer) stdio {
	ours, feed := net.Pipe()
	go func() {
		_, _ = io.Copy(feed, in)
		_ = feed.Close()
	}()
	return stdio{ours, out}
}

func (s stdio) Write(p []byte) (int, error) { return s.out.Write(p) }
