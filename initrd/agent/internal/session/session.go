//go:build linux

// Package session is the agent's second process. It assembles the root in its
// own mount namespace, moves into it, and serves the requests that need it.
package session

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/command"
	"github.com/hatchery/hatchery/initrd/agent/internal/serve"
	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
)

type session struct {
	// root is set once the process lives in the root.
	root atomic.Pointer[protocol.Root]
	// commands is held for reading by each running command.
	commands sync.RWMutex
	shares   shares
}

// Run serves the streams that process 1 passes on, until it is told to end.
// It then waits for the running commands, so that the host gets their statuses.
func Run(socket *os.File) error {
	log.SetFlags(0)
	log.SetPrefix("hatchery: ")
	listener, err := net.FileListener(socket)
	if err = errors.Join(err, socket.Close()); err != nil {
		return err
	}
	unix.Umask(0o022)
	end := make(chan os.Signal, 1)
	signal.Notify(end, unix.SIGTERM, unix.SIGHUP)

	s := new(session)
	go s.accept(listener.(*net.UnixListener))
	<-end
	s.commands.Lock()
	return nil
}

func (s *session) accept(listener *net.UnixListener) {
	for {
		stream, err := listener.AcceptUnix()
		if err != nil {
			log.Fatalf("cannot accept a request: %v", err)
		}
		go s.answer(stream)
	}
}

func (s *session) answer(stream *net.UnixConn) {
	defer stream.Close()
	request, err := protocol.Receive[protocol.Request](stream, protocol.KindRequest)
	root := s.root.Load()
	switch {
	case err != nil:
	case root == nil && request.Root != nil:
		if err = enterRoot(*request.Root); err == nil {
			s.root.Store(request.Root)
		}
	case root == nil:
		err = errors.New("the guest has no root yet")
	case request.Exec != nil:
		s.commands.RLock()
		defer s.commands.RUnlock()
		command.Serve(stream, *request.Exec, slices.Concat(root.Env, root.Network.Env))
		return
	case request.Dial != nil:
		relay(stream, *request.Dial)
		return
	case request.Share != nil:
		s.shares.mount(stream, *request.Share)
		return
	case request.Await != "":
		err = s.shares.await(request.Await)
	case request.Unmount != "":
		err = unmountShare(request.Unmount)
	case request.Volume != nil:
		err = mountVolume(*request.Volume)
	default:
		err = errors.New("the guest's agent does not know this request")
	}
	serve.Reply(stream, err)
}

func relay(stream *net.UnixConn, to protocol.Dial) {
	if to.Network != "tcp" && to.Network != "unix" {
		serve.Reply(stream, fmt.Errorf("cannot dial the network %q: use tcp or unix", to.Network))
		return
	}
	conn, err := net.Dial(to.Network, to.Address)
	if serve.Reply(stream, err); err == nil {
		mux.Splice(stream, conn.(mux.HalfCloser))
	}
}
