//go:build linux && amd64

package fakeroot

import (
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// A Supervisor holds what is faked in one namespace. None of its methods may
// be called while programs run under it.
type Supervisor struct {
	fakeIDs    bool
	inodes     map[inodeKey]*inode
	identities []identity // see [call.identity]
}

// New returns a Supervisor. With fakeIDs it also stands in for the user and
// group ids that the namespace lacks. It takes over the process's umask and
// its limit on file locks.
func New(fakeIDs bool) (*Supervisor, error) {
	unix.Umask(0)
	s := &Supervisor{fakeIDs: fakeIDs, inodes: map[inodeKey]*inode{}, identities: []identity{{}}}
	return s, tag(0, 0)
}

// Supervise calls start on a thread of its own, and answers the system calls
// of the programs that it starts, and of their descendants. Once all of them
// have been reaped, the caller must call wait. Start must not use vfork(2),
// as the os/exec and syscall packages do.
func (s *Supervisor) Supervise(start func() error) (wait func() error, err error) {
	rules := s.rules()
	listener, started, served := make(chan int, 1), make(chan error, 1), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // and never unlocked: the thread ends with its filter
		fd, err := installFilter(rules)
		if err != nil {
			close(listener)
			started <- fmt.Errorf("cannot install the seccomp filter: %w", err)
			return
		}
		listener <- fd
		started <- start()
	}()
	go func() {
		if fd, ok := <-listener; ok {
			served <- errors.Join(s.serve(fd, rules), unix.Close(fd))
		}
		close(served)
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, <-served)
	}
	return func() error { return <-served }, nil
}
