package network

import (
	"cmp"
	"fmt"
	"time"

	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/link/channel"
	"gvisor.dev/gvisor/pkg/tcpip/network/ipv4"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
)

// tcpBuffer is what each direction of a connection may hold.
const tcpBuffer = 512 << 10

// A tcpStack is gVisor's netstack, answering TCP for every address.
type tcpStack struct {
	stack *stack.Stack
	wire  wire
}

// A wire is netstack's interface, whose packets go straight to an outbox.
type wire struct {
	*channel.Endpoint
	out *outbox
}

func (w wire) WritePackets(packets stack.PacketBufferList) (int, tcpip.Error) {
	for _, packet := range packets.AsSlice() {
		w.out.send(packet.AsSlices()...)
	}
	return packets.Len(), nil
}

func newTCPStack(out *outbox, serve func(*tcp.ForwarderRequest)) (*tcpStack, error) {
	s := stack.New(stack.Options{
		NetworkProtocols:   []stack.NetworkProtocolFactory{ipv4.NewProtocol},
		TransportProtocols: []stack.TransportProtocolFactory{tcp.NewProtocol},
	})
	// Requests beyond maxConnections must still reach serve, to be refused.
	s.SetTransportProtocolHandler(tcp.ProtocolNumber, tcp.NewForwarder(s, tcpBuffer, 2*maxConnections, serve).HandlePacket)
	var err tcpip.Error
	for _, option := range []tcpip.SettableTransportProtocolOption{
		&tcpip.TCPSendBufferSizeRangeOption{Min: tcpBuffer, Default: tcpBuffer, Max: tcpBuffer},
		&tcpip.TCPReceiveBufferSizeRangeOption{Min: tcpBuffer, Default: tcpBuffer, Max: tcpBuffer},
		new(tcpip.TCPSACKEnabled(true)),
		// The link neither loses nor reorders. A late acknowledgement means a
		// busy guest, which probes and early retransmissions would burden more.
		new(tcpip.TCPRecovery(0)),
		new(tcpip.TCPMinRTOOption(2 * time.Second)),
		new(tcpip.TCPTimeWaitTimeoutOption(0)),
	} {
		err = cmp.Or(err, s.SetTransportProtocolOption(tcp.ProtocolNumber, option))
	}
	const nic = 1
	w := wire{channel.New(0, mtu, ""), out}
	w.LinkEPCapabilities = stack.CapabilityRXChecksumOffload | stack.CapabilityTXChecksumOffload
	if err = cmp.Or(err, s.CreateNIC(nic, w), s.SetPromiscuousMode(nic, true), s.SetSpoofing(nic, true)); err != nil {
		s.Destroy()
		return nil, fmt.Errorf("cannot set up the network stack: %s", err)
	}
	s.SetRouteTable([]tcpip.Route{{Destination: header.IPv4EmptySubnet, NIC: nic}})
	return &tcpStack{s, w}, nil
}

func (t *tcpStack) inject(ip []byte) {
	packet := stack.NewPacketBuffer(stack.PacketBufferOptions{Payload: buffer.MakeWithData(ip)})
	defer packet.DecRef()
	t.wire.InjectInbound(ipv4.ProtocolNumber, packet)
}

func (t *tcpStack) close() { t.stack.Destroy() }
