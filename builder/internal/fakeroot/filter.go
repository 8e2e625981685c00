//go:build linux && amd64

package fakeroot

import (
	"errors"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rule says what becomes of one system call.
type rule struct {
	// handle answers the call. Without it, the call does nothing, and
	// returns errno.
	handle func(*call) (int64, error)
	errno  unix.Errno
	// only, if set, leaves the call to the kernel unless it holds.
	only *condition
}

// A condition tests the low half of an argument.
type condition struct {
	arg   uint32
	jump  uint16 // BPF_JEQ or BPF_JSET
	value uint32
}

func equals(arg, value uint32) *condition { return &condition{arg, unix.BPF_JEQ, value} }
func hasAny(arg, bits uint32) *condition  { return &condition{arg, unix.BPF_JSET, bits} }

func load(offset uintptr) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
}

func verdict(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }

// when runs then if the loaded word passes the test, and else jumps over it.
func when(jump uint16, value uint32, then ...unix.SockFilter) []unix.SockFilter {
	return append([]unix.SockFilter{{Code: unix.BPF_JMP | jump, Jf: uint8(len(then)), K: value}}, then...)
}

func compile(rules map[int32]rule) []unix.SockFilter {
	var data seccompData
	allow := verdict(unix.SECCOMP_RET_ALLOW)
	program := []unix.SockFilter{
		load(unsafe.Offsetof(data.Arch)),
		{Code: unix.BPF_JMP | unix.BPF_JEQ, Jt: 1, K: unix.AUDIT_ARCH_X86_64},
		allow,
		load(unsafe.Offsetof(data.Number)),
	}
	for _, number := range slices.Sorted(maps.Keys(rules)) {
		r := rules[number]
		body := []unix.SockFilter{verdict(unix.SECCOMP_RET_USER_NOTIF)}
		if r.handle == nil {
			body[0] = verdict(unix.SECCOMP_RET_ERRNO | uint32(r.errno))
		}
		if c := r.only; c != nil {
			argument := load(unsafe.Offsetof(data.Args) + 8*uintptr(c.arg))
			body = slices.Concat([]unix.SockFilter{argument}, when(c.jump, c.value, body...), []unix.SockFilter{allow})
		}
		program = append(program, when(unix.BPF_JEQ, uint32(number), body...)...)
	}
	return append(program, allow)
}

// installFilter filters the calling thread alone, and returns the listener.
func installFilter(rules map[int32]rule) (int, error) {
	program := compile(rules)
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	install := func(flags uintptr) (int, error) {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
		if errno != 0 {
			return 0, errno
		}
		return int(fd), nil
	}
	// Since Linux 5.19, signals can be kept from a call that is being answered.
	fd, err := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		return install(0)
	}
	return fd, err
}
