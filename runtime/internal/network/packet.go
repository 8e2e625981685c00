package network

import (
	"net/netip"
	"slices"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/checksum"
	"gvisor.dev/gvisor/pkg/tcpip/header"
)

// maxDatagram is the most that a UDP packet to the guest can carry.
const maxDatagram = mtu - header.IPv4MinimumSize - header.UDPMinimumSize

// ipHeader returns the header of a packet to the guest.
func (s *session) ipHeader(transport tcpip.TransportProtocolNumber, from netip.Addr, payload int) []byte {
	ip := make(header.IPv4, header.IPv4MinimumSize)
	ip.Encode(&header.IPv4Fields{
		TotalLength: uint16(len(ip) + payload),
		TTL:         64,
		Protocol:    uint8(transport),
		SrcAddr:     tcpip.AddrFrom4(from.As4()),
		DstAddr:     tcpip.AddrFrom4(s.link.Address.Addr().As4()),
	})
	ip.SetChecksum(^ip.CalculateChecksum())
	return ip
}

// sendUDP answers on a flow, with at most maxDatagram bytes.
func (s *session) sendUDP(key flowKey, data []byte) {
	udp := make(header.UDP, header.UDPMinimumSize)
	udp.Encode(&header.UDPFields{SrcPort: key.remote.Port(), DstPort: key.guestPort, Length: uint16(len(udp) + len(data))})
	s.out.send(s.ipHeader(header.UDPProtocolNumber, key.remote.Addr(), len(udp)+len(data)), udp, data)
}

func (s *session) sendICMP(icmp header.ICMPv4) {
	icmp.SetChecksum(0)
	icmp.SetChecksum(^checksum.Checksum(icmp, 0))
	s.out.send(s.ipHeader(header.ICMPv4ProtocolNumber, s.link.Gateway, len(icmp)), icmp)
}

// sendUnreachable makes the socket that sent the quoted packet fail at once.
func (s *session) sendUnreachable(code header.ICMPv4Code, quoted []byte) {
	icmp := append(make(header.ICMPv4, header.ICMPv4MinimumSize), quoted...)
	icmp.SetType(header.ICMPv4DstUnreachable)
	icmp.SetCode(code)
	s.sendICMP(icmp)
}

// quote copies what an ICMP error repeats of a packet (RFC 792), whose payload
// has at least eight bytes.
func quote(ip header.IPv4) []byte { return slices.Clone(ip[:ip.HeaderLength()+8]) }
