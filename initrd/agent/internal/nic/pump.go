//go:build linux

package nic

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/protocol"
)

// The packet socket puts a virtio_net_hdr and an Ethernet header before each
// packet. Neither crosses the link.
const (
	virtioHeader   = 10
	ethernetHeader = 14
	prefixSize     = virtioHeader + ethernetHeader

	ipHeader    = 20 // the host sends no options
	tcpHeader   = 20
	tcpChecksum = 16 // its offset in the TCP header

	// batchSize is how much toHost gathers for one write, if it is waiting.
	batchSize = 128 << 10
)

// toHost sends the guest's packets, all that are waiting in one write.
func toHost(peer *os.File, stream io.ReadWriter) error {
	socket, err := peer.SyscallConn()
	if err != nil {
		return err
	}
	prefix := make([]byte, prefixSize)
	batch := make([]byte, batchSize+protocol.FrameHeader+protocol.MaxPacket)
	for {
		size := 0
		var readErr error
		err := socket.Read(func(fd uintptr) (done bool) {
			for size < batchSize {
				frame := batch[size:]
				n, err := unix.Readv(int(fd), [][]byte{prefix, frame[protocol.FrameHeader:][:protocol.MaxPacket]})
				if err == unix.EAGAIN {
					return size > 0
				} else if err != nil {
					readErr = err
					return true
				}
				binary.BigEndian.PutUint16(frame, uint16(n-prefixSize))
				size += protocol.FrameHeader + n - prefixSize
			}
			return true
		})
		if err = errors.Join(err, readErr); err != nil {
			return err
		}
		if _, err := stream.Write(batch[:size]); err != nil {
			return err
		}
	}
}

// fromHost gives the host's packets to the kernel.
func fromHost(peer *os.File, stream io.ReadWriter) error {
	frames := bufio.NewReader(stream)
	buf := make([]byte, prefixSize+protocol.MaxPacket)
	ethernet := buf[virtioHeader:prefixSize]
	copy(ethernet, address)
	copy(ethernet[6:], gatewayAddress)
	binary.BigEndian.PutUint16(ethernet[12:], unix.ETH_P_IP)
	for {
		packet, err := protocol.ReadFrame(frames, (*[protocol.MaxPacket]byte)(buf[prefixSize:]))
		if err != nil {
			return err
		}
		describe(buf[:virtioHeader], packet)
		// Other failures, such as eth0 being down, lose only this packet.
		if _, err := peer.Write(buf[:prefixSize+len(packet)]); errors.Is(err, os.ErrClosed) {
			return err
		}
	}
}

// describe fills in a packet's virtio_net_hdr (virtio 1.2, section 5.1.6). A
// TCP packet is marked as the kernel marks its own before a device has summed
// them, which it then takes on trust.
func describe(header, packet []byte) {
	clear(header)
	if len(packet) < ipHeader+tcpHeader || packet[9] != unix.IPPROTO_TCP {
		return
	}
	header[0] = unix.VIRTIO_NET_HDR_F_NEEDS_CSUM
	binary.LittleEndian.PutUint16(header[2:], ethernetHeader+ipHeader+tcpHeader) // hdr_len: the rest may lie in pages
	binary.LittleEndian.PutUint16(header[6:], ethernetHeader+ipHeader)           // csum_start
	binary.LittleEndian.PutUint16(header[8:], tcpChecksum)                       // csum_offset

	// Such a packet holds the sum of its pseudo-header, in case it is routed on.
	sum := uint32(unix.IPPROTO_TCP + len(packet) - ipHeader)
	for i := 12; i < ipHeader; i += 2 {
		sum += uint32(binary.BigEndian.Uint16(packet[i:]))
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	binary.BigEndian.PutUint16(packet[ipHeader+tcpChecksum:], uint16(sum))
}
