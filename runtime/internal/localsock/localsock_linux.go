package localsock

import (
	"context"
	"fmt"
	"net"
	"os"
)

// Name is the socket's name in its directory.
const Name = "socket"

// Listen returns a [*net.UnixListener] in dir, in place of any that a dead
// process left there. Closing it leaves the file.
func Listen(dir string) (net.Listener, error) {
	return through(dir, func(path string) (net.Listener, error) {
		_ = os.Remove(path) // if it stays, listening says so
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
		if err != nil {
			return nil, err
		}
		listener.SetUnlinkOnClose(false)
		return listener, nil
	})
}

// Dial connects to the listener in dir.
func Dial(ctx context.Context, dir string) (net.Conn, error) {
	return through(dir, func(path string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	})
}

// through names the socket by way of an open descriptor, because a socket's
// address holds only 108 bytes.
func through[T any](dir string, use func(path string) (T, error)) (T, error) {
	handle, err := os.Open(dir)
	if err != nil {
		return *new(T), err
	}
	defer handle.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", handle.Fd(), Name))
}
