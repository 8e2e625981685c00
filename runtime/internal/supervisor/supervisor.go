// Package supervisor is the one process behind each running guest. It owns the
// VM, which dies with it, serves the guest's shares and network, and answers
// its user's clients on a private socket. There is no daemon.
//
// [Spawn] starts one, by running the calling program again. [Dial] reaches one.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/hatchery/hatchery/internal/inuse"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/localsock"
	"github.com/hatchery/hatchery/runtime/internal/network"
	"github.com/hatchery/hatchery/runtime/internal/network/forward"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// A Job is what a supervisor is started for.
type Job struct {
	blueprint.Blueprint
	// Reprovision runs the script even though its layer is cached.
	Reprovision bool `json:"reprovision"`
	// Transient stops the guest when the last client that joined it has left.
	Transient bool `json:"transient"`
}

type supervisor struct {
	job      Job
	state    store.Context
	started  time.Time
	engine   engine.Engine
	console  io.Writer
	network  *network.Network
	forwards *forward.Set

	stop    context.CancelFunc
	booted  chan struct{} // closed once guest is set
	guest   *machine
	stopped chan struct{} // closed once outcome is set
	outcome error
	// answering is held for reading by each stream that a client has open.
	answering sync.RWMutex

	mu        sync.Mutex
	transient bool
	joined    int
	leaving   bool
}

// supervise returns when the guest has ended and its files are cleared away.
// Unless the boot fails, it calls ready on the way.
func supervise(ctx context.Context, job Job, hypervisor engine.Engine, output io.Writer, ready func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &supervisor{
		job: job, engine: hypervisor, state: job.State(), started: time.Now(), transient: job.Transient,
		stop: stop, booted: make(chan struct{}), stopped: make(chan struct{}),
	}
	s.console = s.state.Log(store.ConsoleLog)
	defer inuse.RemoveAll(s.state.RunDir()) //nolint:errcheck // it means nothing without the lock
	if err := s.enterPhase("starting"); err != nil {
		return err
	}
	listener, err := localsock.Listen(s.state.RunDir())
	if err != nil {
		return fmt.Errorf("cannot listen for clients: %w", err)
	}
	go s.acceptClients(ctx, listener)

	s.outcome = s.run(ctx, output, ready)
	stop()
	_ = listener.Close()
	close(s.stopped)
	s.awaitAnswers()
	return s.outcome
}

func (s *supervisor) run(ctx context.Context, output io.Writer, ready func()) (err error) {
	s.network, err = network.New(network.Options{
		Sandbox: s.job.Sandbox, StateDir: s.state.NetworkDir(), Log: s.state.Log(store.NetworkLog),
	})
	if err != nil {
		return err
	}
	defer s.network.Close()
	if err := s.openForwards(); err != nil {
		return err
	}
	defer s.forwards.Close()
	// A killed supervisor's VM may not have gone yet.
	if err := s.engine.Stop(ctx, s.state.VMID()); err != nil {
		return err
	}
	if err := s.provision(ctx, output); err != nil {
		return err
	}
	if s.guest, err = s.boot(ctx, s.job.Guest(), "Booting "+s.job.Name); err != nil {
		return err
	}
	if err := s.enterPhase("running"); err != nil {
		return errors.Join(err, s.guest.shutDown())
	}
	close(s.booted)
	ready()

	select {
	case <-ctx.Done():
		return errors.Join(s.enterPhase("stopping"), s.guest.shutDown())
	case <-s.guest.streams.Done():
		return errors.Join(fmt.Errorf("the guest has ended: %w", s.guest.streams.Err()), s.guest.halt())
	}
}

func (s *supervisor) enterPhase(phase string) error {
	log.Print(phase)
	images := s.job.Images
	return s.state.WriteState(store.State{
		Phase: phase, PID: os.Getpid(), Started: s.started, Engine: s.job.Engine,
		Images: []string{images.Template.Path, images.Kernel, images.Modules, images.Initrd},
	})
}

// awaitAnswers lets the last statuses reach clients that are reading.
func (s *supervisor) awaitAnswers() {
	done := make(chan struct{})
	go func() {
		s.answering.Lock()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(2 * time.Second):
	}
}
