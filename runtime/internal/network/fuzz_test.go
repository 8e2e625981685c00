package network

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/net/dns/dnsmessage"
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/header"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

// closedSession belongs to a guest that may reach nothing.
func closedSession(f *testing.F) *session {
	world := fakenet.Open(filepath.Join(f.TempDir(), "world"))
	n := must(New(Options{Sandbox: withNetwork("allowlist"), Log: io.Discard, Host: &Host{
		Resolver: world, Addresses: world.Addresses, Getenv: environment(),
		Dial: func(_ context.Context, _, address string) (net.Conn, error) { panic("dialled " + address) },
	}}))(f)
	s := must(n.newSession(io.Discard))(f)
	f.Cleanup(s.close)
	return s
}

func query(f *testing.F) []byte {
	return must((&dnsmessage.Message{Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName("host.internal."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET},
	}}).Pack())(f)
}

func FuzzPacket(f *testing.F) {
	s := closedSession(f)
	syn := make(header.TCP, header.TCPMinimumSize)
	syn.Encode(&header.TCPFields{SrcPort: 1, DstPort: 80, DataOffset: header.TCPMinimumSize, Flags: header.TCPFlagSyn})
	udp := append(make(header.UDP, header.UDPMinimumSize), query(f)...)
	udp.Encode(&header.UDPFields{SrcPort: 1, DstPort: 53, Length: uint16(len(udp))})
	for transport, payload := range map[tcpip.TransportProtocolNumber][]byte{6: syn, 17: udp, 1: {8, 0, 0, 0, 0, 0, 0, 0}} {
		for _, to := range []netip.Addr{s.link.Gateway, netip.MustParseAddr("203.0.113.1")} {
			ip := header.IPv4(s.ipHeader(transport, s.link.Address.Addr(), len(payload)))
			ip.SetDestinationAddress(tcpip.AddrFrom4(to.As4()))
			f.Add(append([]byte(ip), payload...))
		}
	}
	f.Fuzz(func(_ *testing.T, packet []byte) { s.receive(bytes.Clone(packet)) })
}

func FuzzQuery(f *testing.F) {
	s := closedSession(f)
	f.Add(query(f))
	f.Fuzz(func(t *testing.T, query []byte) {
		reply := s.reply(query, maxUDPMessage)
		if err := new(dnsmessage.Message).Unpack(reply); reply != nil && err != nil || len(reply) > maxUDPMessage {
			t.Errorf("the reply %q is not a small message: %v", reply, err)
		}
	})
}

func FuzzServerName(f *testing.F) {
	client, server := net.Pipe()
	go tls.Client(client, &tls.Config{ServerName: "WWW.test"}).Handshake() //nolint:errcheck // it gets no answer
	hello := make([]byte, maxHello)
	hello = hello[:must(server.Read(hello))(f)]
	server.Close()
	name, _, err := serverName(iotest.OneByteReader(bytes.NewReader(hello)))
	equal(f, must(name, err)(f), "www.test")
	for _, seed := range [][]byte{hello, hello[:50], {22}, {22, 0}, []byte("GET /"), {}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		_, all, err := serverName(bytes.NewReader(stream))
		if err == nil {
			equal(t, string(must(io.ReadAll(all))(t)), string(stream))
		} else if !bytes.HasPrefix(stream, []byte{22, 3}) {
			t.Errorf("what is not TLS was refused: %v", err)
		}
	})
}

func FuzzCAs(f *testing.F) {
	f.Add(fakenet.NewCA(f).PEM)
	f.Fuzz(func(t *testing.T, text string) {
		if cas, err := parseCAs(strings.NewReader(text)); err == nil {
			again := must(parseCAs(strings.NewReader(strings.Join(cas, ""))))(t)
			equal(t, strings.Join(again, ""), strings.Join(cas, ""))
		}
	})
}
