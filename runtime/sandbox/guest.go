package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
)

// A Guest is a connection to a running guest. It is safe for concurrent use.
type Guest struct {
	context    *Context
	supervisor *supervisor.Client
	agent      guest.Client
	status     supervisor.Status // when it was joined
	started    bool
	outdated   bool
}

// Connect returns the context's running guest, waiting for one that is booting.
func (c *Context) Connect(ctx context.Context) (*Guest, error) {
	client, err := supervisor.Dial(ctx, c.state)
	if err != nil {
		return nil, c.explain(err)
	}
	status, err := client.Call(ctx, supervisor.Request{Join: true})
	if err != nil {
		_ = client.Close()
		return nil, c.explain(err)
	}
	return &Guest{context: c, supervisor: client, agent: client.Agent(), status: status}, nil
}

func (c *Context) explain(err error) error {
	if errors.Is(err, ErrNotRunning) {
		return hint.Wrap(fmt.Errorf("cannot reach %q: %w", c.Name(), err), "start it with \"runtime boot %s\"", c.Name())
	}
	return err
}

// Started reports whether the Boot that returned g had to start the guest.
func (g *Guest) Started() bool { return g.started }

// Outdated reports whether the Boot that returned g found the guest running
// with other settings than the config has now. A restart applies them.
func (g *Guest) Outdated() bool { return g.outdated }

// Close kills the commands that are still running through g. The guest goes on
// unless it is transient and g was its last user; Close then waits for its end.
func (g *Guest) Close() error {
	defer g.supervisor.Close()
	status, err := g.supervisor.Call(context.Background(), supervisor.Request{Leave: true})
	switch {
	case errors.Is(err, ErrNotRunning):
		return nil
	case status.Stopped:
		return errors.Join(err, g.context.awaitEnd(context.Background()))
	}
	return err
}

// Dial connects to a "tcp" or "unix" address as the guest sees it, such as
// "localhost:3000". The connection has a CloseWrite method.
func (g *Guest) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := g.agent.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (g *Guest) call(ctx context.Context, request supervisor.Request) (supervisor.Status, error) {
	status, err := g.supervisor.Call(ctx, request)
	return status, g.context.explain(err)
}
