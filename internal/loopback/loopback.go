//go:build linux

// Package loopback brings up the interface "lo", which a new network namespace
// and a new kernel both have down.
package loopback

import "golang.org/x/sys/unix"

// Raise brings it up in the calling thread's namespace.
func Raise() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
