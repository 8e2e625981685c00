package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// The waits are long enough for an emulated guest on a busy host.
const (
	connectWait   = 5 * time.Minute
	handshakeWait = time.Minute
	shutdownWait  = 2 * time.Minute
	clockInterval = 10 * time.Second
)

// A machine is a VM, the link to it, and the shares served over that link.
type machine struct {
	guest.Client
	vm      engine.VM
	conn    *link.Conn
	streams *mux.Session
	wire    atomic.Pointer[net.Conn]
	store   store.Store

	mu     sync.Mutex
	shares []servedShare
}

func newMachine(vm engine.VM, in store.Store) *machine {
	m := &machine{vm: vm, conn: link.NewConn(), store: in}
	m.streams = mux.Client(m.conn)
	m.Client = guest.Client{Open: m.streams.Open}
	return m
}

// connect returns once the guest has proved itself. From then on the link
// takes each new connection that does the same, until the VM ends.
func (m *machine) connect(ctx context.Context, secret link.Secret) error {
	identity := link.Identity{Secret: secret, Versions: link.Versions{Oldest: protocol.Version, Newest: protocol.Version}}
	first := make(chan error, 1)
	go m.acceptWires(identity, func(err error) {
		select {
		case first <- err:
		default:
		}
	})
	select {
	case err := <-first:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(connectWait):
		return fmt.Errorf("the guest's agent did not connect within %v", connectWait)
	}
}

func (m *machine) acceptWires(identity link.Identity, report func(error)) {
	defer m.streams.Close()
	for refused := 0; ; {
		wire, err := m.vm.Accept(context.Background())
		if err != nil {
			report(fmt.Errorf("the guest did not start: %w", err))
			return
		}
		timeout := time.AfterFunc(handshakeWait, func() { _ = wire.Close() })
		_, err = identity.Answer(wire)
		timeout.Stop()
		if err == nil {
			m.wire.Store(&wire)
			go m.conn.Carry(wire) //nolint:errcheck // after a cut, the guest connects again
			report(nil)
			continue
		}
		_ = wire.Close()
		if _, ok := errors.AsType[*link.VersionError](err); ok {
			report(hint.Wrap(fmt.Errorf("cannot talk to the guest's agent: %w", err), "use an initrd and a runtime of the same release"))
		}
		if refused++; refused <= 20 { // a guest must not fill the log
			log.Printf("refused a connection from the guest: %v", err)
		}
	}
}

// cut drops the link's present wire, as a host's sleep may. It may be gone already.
func (m *machine) cut() { _ = (*m.wire.Load()).Close() }

// keepTime tells the guest the time, which it loses whenever the host sleeps.
func (m *machine) keepTime() {
	for {
		sent := time.Now().Round(0) // the monotonic clock sleeps with the host
		_ = m.Call(context.Background(), protocol.Request{Clock: sent})
		wait := clockInterval
		if time.Since(sent) > protocol.ClockTolerance { // it was stale when it arrived
			wait = 0
		}
		select {
		case <-m.streams.Done():
			return
		case <-time.After(wait):
		}
	}
}

// shutDown has the guest unmount its disks, and then ends the VM.
func (m *machine) shutDown() error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), shutdownWait, errors.New("it does not answer"))
	defer cancel()
	// A guest that reads nothing any more would block even the request.
	defer context.AfterFunc(ctx, func() { _ = m.streams.Close() })()
	err := m.Call(ctx, protocol.Request{Shutdown: true})
	if err != nil {
		err = fmt.Errorf("the guest was powered off without a clean shutdown: %w", err)
	}
	return errors.Join(err, m.halt())
}

// halt ends the VM at once.
func (m *machine) halt() error {
	err := errors.Join(m.vm.Stop(), m.streams.Close())
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.shares {
		err = errors.Join(err, s.server.Close())
	}
	m.shares = nil
	return err
}
