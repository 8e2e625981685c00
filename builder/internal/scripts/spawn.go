//go:build linux && amd64

package scripts

import (
	"os"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxArgument is MAX_ARG_STRLEN. The child could not say why exec has failed.
const maxArgument = 128 << 10

// A launch is what a child needs between fork and exec, made ready beforehand.
type launch struct {
	args, env []*byte
	files     [3]uintptr
	openFiles unix.Rlimit
}

// spawn starts a program from the calling thread, which must be its own.
//
// It cannot use [syscall.ForkExec]. That holds up the Go runtime until the
// child has called exec, while the child waits for the listener in that same
// runtime: a garbage collection at that moment would never end.
func spawn(args, env []string, input, output *os.File) (pid int, err error) {
	l := &launch{files: [3]uintptr{input.Fd(), output.Fd(), output.Fd()}}
	if err := unix.Access(args[0], unix.X_OK); err != nil {
		return 0, err
	}
	if slices.ContainsFunc(args, func(arg string) bool { return len(arg) >= maxArgument }) {
		return 0, unix.E2BIG
	}
	if l.args, err = syscall.SlicePtrFromStrings(args); err != nil {
		return 0, err
	}
	if l.env, err = syscall.SlicePtrFromStrings(env); err != nil {
		return 0, err
	}
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &l.openFiles); err != nil {
		return 0, err
	}
	l.openFiles.Cur = min(l.openFiles.Max, 1024) // the usual limit, which Go has raised
	if err := confineThread(); err != nil {
		return 0, err
	}
	child, errno := l.forkAndExec()
	if errno != 0 {
		return 0, errno
	}
	return int(child), nil
}

// confineThread sets what a program inherits from the thread that starts it.
func confineThread() error {
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return err
	}
	unix.Umask(0o022)
	// Set-id programs cannot work where ids are faked, so they work nowhere.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// Without this capability, the read-only mounts stay so.
	return unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0)
}

// forkAndExec returns only in the parent. The child has no Go runtime, so this
// must neither allocate nor grow its stack.
//
//go:nosplit
//go:norace
func (l *launch) forkAndExec() (uintptr, syscall.Errno) {
	pid, _, errno := syscall.RawSyscall(unix.SYS_FORK, 0, 0, 0)
	if pid != 0 || errno != 0 {
		return pid, errno
	}
	for fd := range uintptr(len(l.files)) {
		_, _, _ = syscall.RawSyscall(unix.SYS_DUP2, l.files[fd], fd, 0)
	}
	_, _, _ = syscall.RawSyscall(unix.SYS_SETRLIMIT, unix.RLIMIT_NOFILE, uintptr(unsafe.Pointer(&l.openFiles)), 0)
	_, _, _ = syscall.RawSyscall(unix.SYS_EXECVE,
		uintptr(unsafe.Pointer(l.args[0])), uintptr(unsafe.Pointer(&l.args[0])), uintptr(unsafe.Pointer(&l.env[0])))
	const cannotExecute = 126 // as in a shell
	for {
		_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, cannotExecute, 0, 0)
	}
}
