package protocol

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/netip"
)

// HostName is the name by which the guest reaches the host's loopback ports.
const HostName = "host.internal"

// Where the guest keeps the certificate authorities that it trusts.
const (
	// CABundle holds the image's own and those of [Network.CAs].
	CABundle = "/etc/ssl/certs/ca-certificates.crt"
	// CAExtras holds only those of [Network.CAs].
	CAExtras = "/etc/ssl/hatchery-extra-cas.pem"
)

// Network is all that the guest needs to know of its network.
type Network struct {
	// Interface describes eth0. It is nil for a guest that has none.
	Interface *Interface `json:"interface,omitempty"`
	// CAs are certificates to trust beside the image's own, one PEM block each.
	CAs []string `json:"cas,omitempty"`
	// Env holds NAME=VALUE for every command, provisioning included: the
	// placeholders of secrets, and the variables that point programs to the CAs.
	Env []string `json:"env,omitempty"`
}

// An Interface is the guest's end of an IPv4 link to the host.
type Interface struct {
	// Address is the guest's own, with the length of its subnet.
	Address netip.Prefix `json:"address"`
	// Gateway is the default route, and the address of [HostName].
	Gateway netip.Addr `json:"gateway"`
	DNS     netip.Addr `json:"dns"`
	MTU     int        `json:"mtu"`
}

// The network's stream is a sequence of frames in each direction. A frame is a
// big-endian 16-bit length and an IPv4 packet of that length. The link loses
// and damages nothing, so neither end computes or checks TCP and UDP checksums.
const (
	FrameHeader = 2
	MaxPacket   = 1<<16 - 1
)

// AppendFrame appends the frame of the packet that parts make up, which is at
// most [MaxPacket] bytes long.
func AppendFrame(frames []byte, parts ...[]byte) []byte {
	start := len(frames)
	frames = append(frames, 0, 0)
	for _, part := range parts {
		frames = append(frames, part...)
	}
	binary.BigEndian.PutUint16(frames[start:], uint16(len(frames)-start-FrameHeader))
	return frames
}

// ReadFrame reads the next frame's packet into buf, and returns that part of
// buf. It returns io.EOF only between frames.
func ReadFrame(r io.Reader, buf *[MaxPacket]byte) ([]byte, error) {
	if _, err := io.ReadFull(r, buf[:FrameHeader]); err != nil {
		return nil, err
	}
	packet := buf[:binary.BigEndian.Uint16(buf[:])]
	if _, err := io.ReadFull(r, packet); err != nil {
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		return nil, fmt.Errorf("cannot read a packet of %d bytes: %w", len(packet), err)
	}
	return packet, nil
}
