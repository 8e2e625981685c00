//go:build linux

package boot

import (
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A descriptor is a socket or device in non-blocking mode.
type descriptor interface {
	io.Closer
	syscall.Conn
}

// A relayEnd reads and writes without telling Go's scheduler, which is safe
// because no call blocks. An ordinary call would wake the runtime's monitor
// thread for each 9P message, at more cost than the message itself.
type relayEnd struct {
	io.Closer
	raw syscall.RawConn
}

func newRelayEnd(d descriptor, err error) (relayEnd, error) {
	if err != nil {
		return relayEnd{}, err
	}
	raw, err := d.SyscallConn()
	return relayEnd{d, raw}, err
}

// transfer makes one system call, as soon as wait finds the descriptor ready.
func transfer(wait func(func(fd uintptr) bool) error, call uintptr, p []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := wait(func(fd uintptr) bool {
		n, _, errno = unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		return errno != unix.EAGAIN
	})
	if err != nil {
		return 0, err
	} else if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func (e relayEnd) Read(p []byte) (int, error) {
	n, err := transfer(e.raw.Read, unix.SYS_READ, p)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (e relayEnd) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) {
		n, err := transfer(e.raw.Write, unix.SYS_WRITE, p[written:])
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

// CloseWrite half-closes a socket.
func (e relayEnd) CloseWrite() (err error) {
	if failed := e.raw.Control(func(fd uintptr) { err = unix.Shutdown(int(fd), unix.SHUT_WR) }); failed != nil {
		return failed
	}
	return os.NewSyscallError("shutdown", err)
}
