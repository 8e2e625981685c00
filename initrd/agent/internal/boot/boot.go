//go:build linux

// Package boot is process 1: it loads the drivers, carries the link, passes
// the host's requests to the session, and shuts the guest down.
//
// It stays in the initramfs for good, where no share can be reached.
package boot

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/nic"
	"github.com/hatchery/hatchery/initrd/agent/internal/serve"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
)

// Run never returns unless the kernel refuses to power off. Whatever ends the
// guest early is printed on the console, whose end the host then shows.
func Run() error {
	log.SetFlags(0)
	log.SetPrefix("hatchery: ")
	// Go's handlers would make the signals that the kernel spares process 1 fatal.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGABRT)
	// Process 1 only relays bytes: waking a second processor costs more than it saves.
	runtime.GOMAXPROCS(1)
	log.Print(run())
	unix.Sync()
	return unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF)
}

func run() error {
	if err := serve.Mount(serve.Proc, serve.Sys, serve.Dev); err != nil {
		return err
	}
	transport, err := kernelParameter(protocol.LinkParameter)
	if err != nil {
		return err
	}
	if transport == "" {
		return serveOpenShrimp()
	}
	identity, err := takeIdentity()
	if err != nil {
		return err
	}
	failed := make(chan error, 3)
	children, err := startSession(failed)
	if err != nil {
		return err
	}
	if err := loadModules(modulesFor(transport)...); err != nil {
		return err
	}

	conn := link.NewConn()
	streams := mux.Server(conn, func(stream *mux.Stream) { answer(stream, children) })
	go func() { failed <- keepConnected(conn, identity, transport) }()
	go func() {
		<-streams.Done()
		failed <- streams.Err()
	}()
	return <-failed
}

// kernelParameter returns the value of name=value, or "" if it is absent.
func kernelParameter(name string) (string, error) {
	line, err := os.ReadFile("/proc/cmdline")
	for field := range strings.FieldsSeq(string(line)) {
		if value, ok := strings.CutPrefix(field, name+"="); ok {
			return value, nil
		}
	}
	return "", err
}

// takeIdentity leaves the secret nowhere but in this process.
func takeIdentity() (link.Identity, error) {
	const path = "/" + protocol.SecretFile
	identity := link.Identity{Versions: link.Versions{Oldest: protocol.Version, Newest: protocol.Version}}
	secret, err := os.ReadFile(path)
	if err != nil {
		return identity, fmt.Errorf("cannot read the link's secret: %w", err)
	}
	if copy(identity.Secret[:], secret) != len(identity.Secret) {
		return identity, errors.New("the link's secret is too short")
	}
	return identity, os.Remove(path)
}

func answer(stream *mux.Stream, children *children) {
	request, err := protocol.Receive[protocol.Request](stream, protocol.KindRequest)
	switch {
	case err != nil:
		serve.Reply(stream, err)
	case request.Shutdown:
		serve.Reply(stream, children.shutDown())
	case !request.Clock.IsZero():
		serve.Reply(stream, followClock(request.Clock))
	case request.Network != nil:
		carryNetwork(stream, *request.Network)
	default:
		session, err := newRelayEnd(net.DialUnix("unix", nil, sessionAddress))
		if err != nil {
			serve.Reply(stream, errors.New("the guest is shutting down"))
			return
		}
		_ = protocol.Send(session, protocol.KindRequest, request) // Splice sees a failure too
		mux.Splice(stream, session)
	}
}

// carryNetwork holds frames back until the reply has gone, and keeps the
// stream open for as long as the guest runs.
func carryNetwork(stream *mux.Stream, network protocol.Network) {
	replied := make(chan struct{})
	ok := serve.Reply(stream, nic.Start(network, gated{stream, replied}))
	close(replied)
	if ok {
		select {}
	}
}

type gated struct {
	io.ReadWriteCloser
	open <-chan struct{}
}

func (g gated) Write(p []byte) (int, error) {
	<-g.open
	return g.ReadWriteCloser.Write(p)
}

// followClock leaves small differences alone: they may be the link's delay.
func followClock(host time.Time) error {
	if time.Since(host).Abs() < protocol.ClockTolerance {
		return nil
	}
	now := unix.NsecToTimespec(host.UnixNano())
	return unix.ClockSettime(unix.CLOCK_REALTIME, &now)
}
