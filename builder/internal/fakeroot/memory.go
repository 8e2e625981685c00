//go:build linux && amd64

package fakeroot

import (
	"bytes"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const pageSize = 4096

type transfer func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

func (c *call) copyMemory(move transfer, address uint64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}
	n, err := move(int(c.PID), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == unix.EPERM || err == unix.ENOSYS { //nolint:errorlint // system calls return them bare
		return fmt.Errorf("the host forbids access to the caller's memory: %w", err)
	} else if n < len(data) {
		return unix.EFAULT
	}
	return nil
}

func (c *call) read(address uint64, data []byte) error {
	return c.copyMemory(unix.ProcessVMReadv, address, data)
}

// write changes the caller's memory, provided that it still waits.
func (c *call) write(address uint64, data []byte) error {
	if _, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.ID); err != nil {
		return err
	}
	return c.copyMemory(unix.ProcessVMWritev, address, data)
}

// text reads a string of less than PATH_MAX bytes. It never reads across the
// end of a page, since the next one may not exist.
func (c *call) text(address uint64) (string, error) {
	var text []byte
	for len(text) < unix.PathMax {
		piece := make([]byte, min(256, pageSize-address%pageSize))
		if err := c.read(address, piece); err != nil {
			return "", err
		}
		piece, _, ended := bytes.Cut(piece, []byte{0})
		if text = append(text, piece...); ended {
			return string(text), nil
		}
		address += uint64(len(piece))
	}
	return "", unix.ENAMETOOLONG
}

// bytesOf returns the memory of values, which must hold no pointers.
func bytesOf[T any](values ...T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}
