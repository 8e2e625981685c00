//go:build linux && amd64

package fakeroot

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The structures of seccomp_unotify(2).
type (
	seccompData struct {
		Number             int32
		Arch               uint32
		InstructionPointer uint64
		Args               [6]uint64
	}
	notification struct {
		ID    uint64
		PID   uint32
		Flags uint32
		seccompData
	}
	response struct {
		ID    uint64
		Value int64
		Error int32
		Flags uint32
	}
	addFD struct {
		ID                         uint64
		Flags, Source, New, Status uint32
	}
)

// errPass is a handler's way to leave a call to the kernel.
var errPass = errors.New("the kernel answers this call")

// A call is a system call that waits for its answer.
type call struct {
	*Supervisor
	notification
	listener int
}

func ioctl[T any](fd int, request uintptr, argument *T) (int64, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return int64(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// serve answers calls until no process uses the filter.
func (s *Supervisor) serve(listener int, rules map[int32]rule) error {
	// Linux 6.6 can hand the processor straight from caller to listener and back.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var failure error
	for events := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}; ; {
		if _, err := unix.Poll(events, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || events[0].Revents&unix.POLLHUP != 0 {
			return errors.Join(failure, err)
		}
		c := call{Supervisor: s, listener: listener}
		_, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c.notification)
		if err == nil {
			err = c.answer(rules[c.Number].handle(&c))
		}
		// ENOENT means that a signal has taken the caller away.
		if err != nil && !errors.Is(err, unix.ENOENT) && failure == nil {
			failure = fmt.Errorf("cannot answer system call %d: %w", c.Number, err)
		}
	}
}

// answer sends a handler's result. An errno is for the caller; any other error
// is the listener's own failure, and is returned.
func (c *call) answer(value int64, err error) (failure error) {
	r := response{ID: c.ID}
	switch errno, isErrno := err.(unix.Errno); { //nolint:errorlint // a wrapped one is a failure
	case isErrno:
		r.Error = -int32(errno)
	case errors.Is(err, errPass):
		r.Flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case err != nil:
		r.Error, failure = -int32(unix.EIO), err
	default:
		r.Value = value
	}
	_, err = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &r)
	return errors.Join(failure, err)
}

// giveFD copies fd into the caller, and returns its number there.
func (c *call) giveFD(fd int, closeOnExec bool) (int64, error) {
	request := addFD{ID: c.ID, Source: uint32(fd)}
	if closeOnExec {
		request.Status = unix.O_CLOEXEC
	}
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &request)
}
