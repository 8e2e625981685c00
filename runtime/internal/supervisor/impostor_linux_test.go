package supervisor

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// An impostor is an engine and its VM. The guest in it knows the boot's secret,
// behaves until it is ready, and then says whatever the test likes.
type impostor struct {
	engine.Engine
	t        *testing.T
	job      Job
	identity link.Identity
	wires    chan net.Conn
	done     chan struct{}
	stop     func()

	// The layers of the link, and two of its streams.
	wire           net.Conn
	conn           *link.Conn
	share, network chan *mux.Stream
	// handshake is all that the guest said to prove itself.
	handshake []byte

	outcome func() error
}

// bootImpostor shares the directory "share" of base.
func bootImpostor(t *testing.T, base string) *impostor {
	g := newImpostor(t, base)
	check(t, g.boot(g))
	return g
}

func newImpostor(t *testing.T, base string) *impostor {
	sandbox := config.Default(base).Contexts[0].Sandbox
	sandbox.Network.Mode = "allowlist" // with nothing allowed
	g := &impostor{
		t: t, wires: make(chan net.Conn, 1), done: make(chan struct{}), conn: link.NewConn(),
		share: make(chan *mux.Stream, 1), network: make(chan *mux.Stream, 1),
		job: Job{Blueprint: blueprint.Blueprint{
			StoreDir: t.TempDir(), Name: "box", Sandbox: sandbox,
			Shares: []blueprint.Share{{Dir: filepath.Join(base, "share"), Path: protocol.Workspace}},
		}},
	}
	g.stop = sync.OnceFunc(func() { close(g.done) })
	return g
}

// boot runs a supervisor on an engine that starts g.
func (g *impostor) boot(on engine.Engine) error {
	t := g.t
	check(t, g.job.State().Prepare())
	release, err := g.job.State().RunLock().Take(t.Context())
	check(t, err)
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- supervise(t.Context(), g.job, on, io.Discard, func() { close(ready) }) }()
	g.outcome = sync.OnceValue(func() error { return <-ended })
	select {
	case <-ready:
	case err := <-ended:
		release()
		return err
	}
	t.Cleanup(func() { g.stop(); _, _ = g.conn.Close(), g.outcome(); release() })
	return nil
}

func (g *impostor) Stop(context.Context, string) error { return nil }

func (g *impostor) Start(_ context.Context, plan engine.Plan, _ io.Writer) (engine.VM, error) {
	initrd, err := os.Open(plan.Initrd)
	if err != nil {
		return nil, err
	}
	defer initrd.Close()
	secret, err := cpio.FirstFile(initrd)
	if err != nil {
		return nil, err
	}
	g.identity = link.Identity{Secret: link.Secret(secret.Data), Versions: link.Versions{Oldest: protocol.Version, Newest: protocol.Version}}
	g.wire = g.dial()
	go func() {
		if _, err := g.identity.Greet(recorder{g.wire, &g.handshake}); err == nil {
			mux.Server(g.conn, g.answer)
			_ = g.conn.Carry(g.wire)
		}
	}()
	return impostorVM{g}, nil
}

func (g *impostor) dial() net.Conn {
	ours, theirs := net.Pipe()
	g.wires <- theirs
	return ours
}

func (g *impostor) answer(stream *mux.Stream) {
	request, _ := protocol.Receive[protocol.Request](stream, protocol.KindRequest)
	if request.Exec != nil {
		_ = protocol.Write(stream, protocol.KindReply, make([]byte, protocol.MaxData+1))
		return
	}
	_ = protocol.Send(stream, protocol.KindReply, protocol.Reply{})
	switch {
	case request.Share != nil:
		g.share <- stream
	case request.Network != nil:
		g.network <- stream
	default:
		return
	}
	<-g.done
}

type impostorVM struct{ *impostor }

func (vm impostorVM) Done() <-chan struct{} { return vm.done }
func (vm impostorVM) Stop() error           { vm.stop(); return nil }

func (vm impostorVM) Accept(context.Context) (net.Conn, error) {
	select {
	case wire := <-vm.wires:
		return wire, nil
	case <-vm.done:
		return nil, errors.New("the VM has ended")
	}
}

type recorder struct {
	net.Conn
	said *[]byte
}

func (r recorder) Write(p []byte) (int, error) {
	*r.said = append(*r.said, p...)
	return r.Conn.Write(p)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
