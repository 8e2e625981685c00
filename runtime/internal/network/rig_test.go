package network

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/link/channel"
	"gvisor.dev/gvisor/pkg/tcpip/network/ipv4"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/tcpip/transport/udp"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
	"github.com/hatchery/hatchery/runtime/internal/network/netlog"
)

const patience = time.Minute

func must[T any](value T, err error) func(testing.TB) T { return fakenet.Must(value, err) }

// A rig is a Network in a fake world, with a second netstack as its guest.
type rig struct {
	*fakenet.World
	t        testing.TB
	dir      string
	network  *Network
	guest    *stack.Stack
	resolver *net.Resolver
	client   *http.Client

	mu      sync.Mutex
	dialled []string
}

// newRig gives the host the variables in env, as pairs of name and value.
func newRig(t testing.TB, sandbox config.Sandbox, env ...string) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	r.World = fakenet.Open(filepath.Join(r.dir, "world"))
	log := must(os.Create(filepath.Join(r.dir, "log")))(t)
	r.network = must(New(Options{Sandbox: sandbox, StateDir: r.dir, Log: log, Host: &Host{
		Resolver: r.World, Addresses: r.Addresses, Getenv: environment(env...),
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			r.mu.Lock()
			r.dialled = append(r.dialled, address)
			r.mu.Unlock()
			return r.Dial(ctx, network, address)
		},
	}}))(t)
	hostEnd, guestEnd := net.Pipe()
	served := make(chan error)
	go func() { served <- r.network.Serve(hostEnd) }()
	r.startGuest(guestEnd)
	t.Cleanup(func() {
		r.network.Close()
		if err := <-served; err != nil {
			t.Errorf("Serve: %v", err)
		}
		log.Close()
	})
	return r
}

func environment(pairs ...string) func(string) string {
	env := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		env[pairs[i]] = pairs[i+1]
	}
	return func(name string) string { return env[name] }
}

func withNetwork(mode string, allow ...string) config.Sandbox {
	return config.Sandbox{Network: config.Network{Mode: mode, Allow: allow}}
}

func (r *rig) startGuest(stream net.Conn) {
	told := r.network.Guest()
	r.guest = stack.New(stack.Options{
		NetworkProtocols:   []stack.NetworkProtocolFactory{ipv4.NewProtocol},
		TransportProtocols: []stack.TransportProtocolFactory{tcp.NewProtocol, udp.NewProtocol},
	})
	// As a kernel does, it queues what it sends rather than wait.
	link := channel.New(1<<14, uint32(told.Interface.MTU), "")
	link.LinkEPCapabilities = stack.CapabilityRXChecksumOffload | stack.CapabilityTXChecksumOffload
	r.guest.CreateNIC(1, link)
	r.guest.AddProtocolAddress(1, tcpip.ProtocolAddress{
		Protocol: ipv4.ProtocolNumber, AddressWithPrefix: tcpip.AddrFrom4(told.Interface.Address.Addr().As4()).WithPrefix(),
	}, stack.AddressProperties{})
	r.guest.SetRouteTable([]tcpip.Route{{Destination: header.IPv4EmptySubnet, NIC: 1}})
	r.t.Cleanup(r.guest.Destroy)
	go func() {
		for packet := link.ReadContext(r.t.Context()); packet != nil; packet = link.ReadContext(r.t.Context()) {
			_, _ = stream.Write(protocol.AppendFrame(nil, packet.AsSlices()...))
			packet.DecRef()
		}
	}()
	go func() {
		for buf := new([protocol.MaxPacket]byte); ; {
			packet, err := protocol.ReadFrame(stream, buf)
			if err != nil {
				return
			}
			(&tcpStack{wire: wire{Endpoint: link}}).inject(packet)
		}
	}()

	r.resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return r.connect(ctx, network, netip.AddrPortFrom(told.Interface.DNS, 53).String())
	}}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(strings.Join(told.CAs, "")))
	r.client = &http.Client{Timeout: patience, Transport: &http.Transport{
		DialContext: r.connect, TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true,
	}}
}

// connect dials from the guest.
func (r *rig) connect(ctx context.Context, network, address string) (conn net.Conn, err error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		name, port, _ := net.SplitHostPort(address)
		addrs, err := r.resolver.LookupHost(ctx, name+".")
		if err != nil {
			return nil, err
		}
		to = netip.MustParseAddrPort(net.JoinHostPort(addrs[0], port))
	}
	remote := tcpip.FullAddress{Addr: tcpip.AddrFrom4(to.Addr().As4()), Port: to.Port()}
	if network == "udp" {
		conn, err = gonet.DialUDP(r.guest, nil, &remote, ipv4.ProtocolNumber)
	} else {
		conn, err = gonet.DialContextTCP(ctx, r.guest, remote, ipv4.ProtocolNumber)
	}
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(patience))
}

func (r *rig) open(network, address string) net.Conn {
	r.t.Helper()
	return must(r.connect(r.t.Context(), network, address))(r.t)
}

// echo sends text to an echo server, and returns what came back or the error.
func (r *rig) echo(network, address, text string) string {
	conn, err := r.connect(r.t.Context(), network, address)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	reply := make([]byte, len(text))
	if _, err = io.WriteString(conn, text); err == nil {
		_, err = io.ReadFull(conn, reply)
	}
	if err != nil {
		return err.Error()
	}
	return string(reply)
}

// get returns the body of a reply, or the error. Headers are pairs.
func (r *rig) get(url string, headers ...string) string {
	request := must(http.NewRequest(http.MethodGet, url, nil))(r.t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply, err := r.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	return string(must(io.ReadAll(reply.Body))(r.t))
}

// takeDialled returns what the host has dialled since the last call.
func (r *rig) takeDialled() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := strings.Join(r.dialled, " ")
	r.dialled = nil
	return all
}

func (r *rig) log() string {
	var text strings.Builder
	log := must(os.Open(filepath.Join(r.dir, "log")))(r.t)
	defer log.Close()
	if err := netlog.Print(&text, log); err != nil {
		r.t.Fatal(err)
	}
	return text.String()
}

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%.2000s", want, got)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
