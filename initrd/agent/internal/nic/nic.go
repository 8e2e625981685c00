//go:build linux

// Package nic is the guest's end of its network. [Start] makes eth0 and
// carries its packets, and [Configure] writes the files that go with it.
package nic

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"runtime"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/protocol"
)

const (
	name = "eth0"
	// backlog is how much may wait for the link. A veth cannot make a sender
	// wait, so what does not fit is lost.
	backlog = 32 << 20
)

// The hardware addresses, locally administered, of eth0 and of its far end.
var (
	address        = net.HardwareAddr{0x02, 0x48, 0x43, 0x00, 0x00, 0x02}
	gatewayAddress = net.HardwareAddr{0x02, 0x48, 0x43, 0x00, 0x00, 0x01}
)

// Start makes eth0 in the caller's network namespace, and returns while its
// packets travel over stream. When the stream ends, eth0 goes away. Start
// needs /proc, and does nothing for a network without an interface.
func Start(network protocol.Network, stream io.ReadWriteCloser) error {
	if network.Interface == nil {
		return nil
	}
	peer, err := create(network.Interface.MTU)
	if err != nil {
		return fmt.Errorf("cannot create %s: %w", name, err)
	}
	if err := bringUp(network.Interface); err != nil {
		_ = peer.Close()
		return fmt.Errorf("cannot configure %s: %w", name, err)
	}
	for _, pump := range []func(*os.File, io.ReadWriter) error{toHost, fromHost} {
		go func() {
			// Either end failing means that the link has, which others report.
			_ = pump(peer, stream)
			_ = peer.Close()
			_ = stream.Close()
		}()
	}
	return nil
}

// create makes a veth pair, and returns a packet socket on eth0's peer. The
// peer lives in a namespace that only this socket keeps alive, where no
// program sees it and no firewall rule or routing daemon disturbs it.
func create(mtu int) (peer *os.File, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return nil, os.NewSyscallError("unshare", err)
	}
	defer func() {
		err = errors.Join(err, os.NewSyscallError("setns", unix.Setns(int(home.Fd()), unix.CLONE_NEWNET)))
	}()

	veth := netlink.NewVeth(netlink.NewLinkAttrs())
	veth.Name, veth.MTU, veth.Flags = "peer", mtu, net.FlagUp
	veth.PeerName, veth.PeerHardwareAddr, veth.PeerNamespace = name, address, netlink.NsFd(home.Fd())
	if err := netlink.LinkAdd(veth); err != nil {
		return nil, err
	}
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	// Root in a user namespace may not force the size, and does with less.
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, backlog)
	const ipv4 = unix.ETH_P_IP>>8 | unix.ETH_P_IP&0xff<<8 // in network byte order
	if err := errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_VNET_HDR, 1),
		unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: ipv4, Ifindex: veth.Index}),
	); err != nil {
		_ = unix.Close(fd)
		return nil, fmt.Errorf("cannot set up a packet socket: %w", err)
	}
	return os.NewFile(uintptr(fd), "the peer of "+name), nil
}

func bringUp(settings *protocol.Interface) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	// With no IPv6 address, programs do not try IPv6 first.
	err = os.WriteFile("/proc/sys/net/ipv6/conf/"+name+"/disable_ipv6", []byte("1"), 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	own := &net.IPNet{IP: settings.Address.Addr().AsSlice(), Mask: net.CIDRMask(settings.Address.Bits(), 32)}
	return errors.Join(
		netlink.LinkSetARPOff(link),
		// The kernel, not the host, is to cut batched datagrams apart.
		netlink.LinkSetGSOMaxSegs(link, 1),
		netlink.AddrAdd(link, &netlink.Addr{IPNet: own}),
		netlink.LinkSetUp(link),
		netlink.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Gw: settings.Gateway.AsSlice()}),
	)
}
