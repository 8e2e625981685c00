package supervisor

import (
	"context"
	"errors"
	"time"

	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/localsock"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// ErrNotRunning means that a context has no guest, or one that is stopping.
var ErrNotRunning = errors.New("the guest is not running")

// A Client is a connection to a supervisor. It is safe for concurrent use.
type Client struct{ streams *mux.Session }

// Dial connects to the context's supervisor.
func Dial(ctx context.Context, state store.Context) (*Client, error) {
	// One that holds its lock but does not listen is in its first or last moment.
	for end := time.Now().Add(10 * time.Second); state.RunLock().Held(); time.Sleep(10 * time.Millisecond) {
		conn, err := localsock.Dial(ctx, state.RunDir())
		if err == nil {
			return &Client{mux.Client(conn)}, nil
		}
		if ctx.Err() != nil || time.Now().After(end) {
			return nil, err
		}
	}
	return nil, ErrNotRunning
}

// Close drops the connection, and with it the commands that it is running.
func (c *Client) Close() error { return c.streams.Close() }

// Call makes a request. While the guest boots, all but Stop wait for it.
func (c *Client) Call(ctx context.Context, request Request) (Status, error) {
	stream, err := c.open(request)
	if err != nil {
		return Status{}, ErrNotRunning
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
	r, err := protocol.Receive[reply](stream, protocol.KindReply)
	switch {
	case ctx.Err() != nil:
		return Status{}, context.Cause(ctx)
	case err != nil, r.Stopping:
		return Status{}, ErrNotRunning
	}
	return r.Status, r.Failure.err()
}

// Agent returns a client of the guest's agent.
func (c *Client) Agent() guest.Client {
	return guest.Client{Open: func() (*mux.Stream, error) { return c.open(Request{Agent: true}) }}
}

func (c *Client) open(request Request) (*mux.Stream, error) {
	stream, err := c.streams.Open()
	if err != nil {
		return nil, err
	}
	return stream, protocol.Send(stream, protocol.KindRequest, request)
}
