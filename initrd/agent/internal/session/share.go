//go:build linux

package session

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/serve"
	"github.com/hatchery/hatchery/internal/protocol"
)

// shares keeps the outcome of each mount until the host fetches it.
type shares struct {
	mu       sync.Mutex
	outcomes map[string]chan error
}

// mount hands the stream itself to the kernel's 9P client.
func (s *shares) mount(stream *net.UnixConn, share protocol.Share) {
	outcome := make(chan error, 1)
	s.mu.Lock()
	if s.outcomes == nil {
		s.outcomes = map[string]chan error{}
	}
	s.outcomes[share.Path] = outcome
	s.mu.Unlock()

	socket, err := stream.File()
	if serve.Reply(stream, err); err != nil {
		return
	}
	defer socket.Close()
	fs := serve.Filesystem{
		Source: "share", Target: share.Path, Type: "9p", Flags: unix.MS_NOSUID | unix.MS_NODEV,
		Options: fmt.Sprintf("trans=fd,rfdno=%d,wfdno=%[1]d,%s", socket.Fd(), share.Options),
	}
	if share.ReadOnly {
		fs.Flags |= unix.MS_RDONLY
	}
	outcome <- serve.Mount(fs)
}

func (s *shares) await(path string) error {
	s.mu.Lock()
	outcome := s.outcomes[path]
	delete(s.outcomes, path)
	s.mu.Unlock()
	if outcome == nil {
		return fmt.Errorf("nothing is being mounted on %s", path)
	}
	return <-outcome
}

// unmountShare does not wait for the share's users: the host is about to stop
// serving it anyway. It is no error if the guest has unmounted it itself.
func unmountShare(path string) error {
	err := unix.Unmount(path, unix.MNT_DETACH)
	if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("cannot unmount %s: %w", path, err)
	}
	_ = os.Remove(path) // a directory that has files of its own stays
	return nil
}
