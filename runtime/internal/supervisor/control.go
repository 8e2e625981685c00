package supervisor

import (
	"context"
	"errors"
	"log"
	"net"
	"time"

	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/config"
)

// A Request opens a stream from a client. At most one field is set, and the
// empty request only asks for the [Status].
type Request struct {
	// Join counts the client among those that a transient guest stays up for,
	// until it leaves or its connection ends.
	Join bool `json:"join,omitempty"`
	// Keep makes a transient guest stay up until it is stopped.
	Keep bool `json:"keep,omitempty"`
	// Leave undoes Join. If that stops the guest, the reply waits for it.
	Leave bool `json:"leave,omitempty"`
	// Stop replies when the guest has stopped. It also ends a boot.
	Stop bool `json:"stop,omitempty"`
	// Agent has no reply: the stream is joined to a new one to the guest's agent.
	Agent bool `json:"agent,omitempty"`
	// Cut drops the link's connection, to prove that it resumes.
	Cut           bool             `json:"cut,omitempty"`
	AddShare      *blueprint.Share `json:"add_share,omitempty"`
	RemoveShare   string           `json:"remove_share,omitempty"`
	AddForward    *config.Port     `json:"add_forward,omitempty"`
	RemoveForward uint16           `json:"remove_forward,omitempty"`
}

// Status is a running guest as its supervisor knows it, after a request.
type Status struct {
	// Settings is the digest of the config that it was booted with.
	Settings string            `json:"settings"`
	Shares   []blueprint.Share `json:"shares"`
	Forwards []config.Port     `json:"forwards"`
	// Added is the forward that the request made, with its real host port.
	Added       config.Port `json:"added,omitzero"`
	ComputerUse bool        `json:"computer_use"`
	// Stopped means that the request ended the guest. Nothing else is then set.
	Stopped bool `json:"stopped,omitempty"`
}

type reply struct {
	Failure *failure `json:"failure,omitempty"`
	// Stopping means that the guest is past taking the request.
	Stopping bool   `json:"stopping,omitempty"`
	Status   Status `json:"status"`
}

// A visitor is one client's connection.
type visitor struct{ joined bool }

func (s *supervisor) acceptClients(ctx context.Context, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil && err != nil {
			return
		}
		if err != nil { // such as too many open files, which may pass
			log.Printf("cannot accept a client: %v", err)
			time.Sleep(time.Second)
			continue
		}
		go func() {
			v := new(visitor)
			<-mux.Server(conn, func(stream *mux.Stream) { s.answer(ctx, v, stream) }).Done()
			s.leave(v)
		}()
	}
}

func (s *supervisor) answer(ctx context.Context, v *visitor, stream *mux.Stream) {
	s.answering.RLock()
	defer s.answering.RUnlock()
	request, err := protocol.Receive[Request](stream, protocol.KindRequest)
	var r reply
	switch {
	case err != nil:
		r.Failure = failureOf(err)
	case request.Stop, request.Leave && s.leave(v):
		r.Failure, r.Status.Stopped = failureOf(s.stopAndWait()), true
	case request.Leave:
	case !s.awaitRunning(ctx) || request.Join && !s.join(v):
		r.Stopping = true
	case request.Agent:
		if agent, err := s.guest.Open(); err == nil {
			mux.Splice(stream, agent)
		}
		return
	default:
		r.Failure = failureOf(s.change(ctx, request, &r.Status))
		r.Status.Settings, r.Status.ComputerUse = s.job.Settings, s.job.Sandbox.ComputerUse
		r.Status.Shares, r.Status.Forwards = s.guest.listShares(), s.forwards.List()
	}
	if !request.Agent {
		_ = protocol.Send(stream, protocol.KindReply, r) // the client may have gone
	}
}

func (s *supervisor) awaitRunning(ctx context.Context) bool {
	select {
	case <-s.booted:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (s *supervisor) change(ctx context.Context, request Request, status *Status) (err error) {
	switch {
	case request.Keep:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.transient = false
	case request.Cut:
		s.guest.cut()
	case request.AddShare != nil:
		return s.guest.addShare(ctx, *request.AddShare)
	case request.RemoveShare != "":
		return s.guest.removeShare(ctx, request.RemoveShare)
	case request.AddForward != nil:
		status.Added, err = s.forwards.Add(*request.AddForward)
	case request.RemoveForward != 0:
		return s.forwards.Remove(request.RemoveForward)
	}
	return err
}

func (s *supervisor) join(v *visitor) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.leaving && !v.joined {
		v.joined = true
		s.joined++
	}
	return !s.leaving
}

// leave reports whether the guest is now stopping for want of clients.
func (s *supervisor) leave(v *visitor) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !v.joined {
		return false
	}
	v.joined = false
	if s.joined--; s.joined == 0 && s.transient {
		s.leaving = true
		s.stop()
	}
	return s.leaving
}

func (s *supervisor) stopAndWait() error {
	s.stop()
	<-s.stopped
	if errors.Is(s.outcome, errBootStopped) {
		return nil
	}
	return s.outcome
}
