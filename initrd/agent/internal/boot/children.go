//go:build linux

package boot

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/disk"
)

// How the session is started: with this argument, and with the socket that it
// is to serve on this descriptor.
const (
	SessionRole     = "session"
	SessionListener = 3
)

const (
	// termWait is how long processes get to end by themselves.
	termWait = 5 * time.Second
	// killWait covers unmounting too, which the last process does as it ends.
	killWait = 60 * time.Second
)

// The socket lies in the initramfs, out of the commands' sight.
var sessionAddress = &net.UnixAddr{Net: "unix", Name: "/session.sock"}

// children are all other processes: each descends from the session.
type children struct {
	stopping atomic.Bool
	gone     chan struct{}
}

// startSession gives the session a mount namespace of its own. Once the last
// process in it has ended, the kernel unmounts everything in the right order.
func startSession(failed chan<- error) (*children, error) {
	listener, err := net.ListenUnix("unix", sessionAddress)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	pid, err := syscall.ForkExec("/init", []string{"hatchery", SessionRole}, &syscall.ProcAttr{
		Files: []uintptr{os.Stdin.Fd(), os.Stdout.Fd(), os.Stderr.Fd(), SessionListener: socket.Fd()},
		Sys:   &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the session: %w", err)
	}
	c := &children{gone: make(chan struct{})}
	go c.reap(pid, failed)
	return c, nil
}

func (c *children) reap(session int, failed chan<- error) {
	defer close(c.gone)
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid == session && !c.stopping.Load() {
			go func() {
				failed <- errors.Join(fmt.Errorf("the session has ended (wait status %#x)", status), c.shutDown())
			}()
		}
	}
}

// shutDown returns nil only if every disk was cleanly unmounted. Either way,
// all that was written has been flushed.
func (c *children) shutDown() error {
	defer unix.Sync()
	c.stopping.Store(true)
	// Interactive shells ignore SIGTERM, and stopped jobs need waking.
	if !c.end(termWait, unix.SIGTERM, unix.SIGHUP, unix.SIGCONT) && !c.end(killWait, unix.SIGKILL) {
		return errors.New("a process survived SIGKILL")
	}
	return disk.AwaitReleased()
}

func (c *children) end(patience time.Duration, signals ...unix.Signal) bool {
	for _, signal := range signals {
		_ = unix.Kill(-1, signal) // there may be none left
	}
	select {
	case <-c.gone:
		return true
	case <-time.After(patience):
		return false
	}
}
