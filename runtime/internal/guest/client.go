// Package guest is the host's side of the agent's protocol. Start with
// [Client]. Nothing that a guest sends is trusted: every frame is bounded, and
// its words are stripped of control characters before they reach an error.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
)

// ErrGone means that the guest ended before it had answered.
var ErrGone = errors.New("the guest has gone")

// A Client makes requests of one guest's agent.
type Client struct {
	// Open returns a new stream to the agent: straight over the link in the
	// supervisor, and through the supervisor elsewhere.
	Open func() (*mux.Stream, error)
}

// Stream makes a request, and returns its stream for what follows the reply.
// The context bounds only the wait for that reply.
func (c Client) Stream(ctx context.Context, request protocol.Request) (*mux.Stream, error) {
	stream, err := c.Open()
	if err != nil {
		return nil, gone(err)
	}
	keep := context.AfterFunc(ctx, func() { _ = stream.Close() })
	var reply protocol.Reply
	if err = protocol.Send(stream, protocol.KindRequest, request); err == nil {
		reply, err = protocol.Receive[protocol.Reply](stream, protocol.KindReply)
	}
	switch {
	case !keep():
		return nil, context.Cause(ctx)
	case err != nil:
		err = gone(err)
	case reply.Error != "":
		err = errors.New(Printable(reply.Error))
	default:
		return stream, nil
	}
	_ = stream.Close()
	return nil, err
}

// Call makes a request that ends with its reply.
func (c Client) Call(ctx context.Context, request protocol.Request) error {
	stream, err := c.Stream(ctx, request)
	if err != nil {
		return err
	}
	return stream.Close()
}

// Dial connects to a "tcp" or "unix" address as the guest sees it, such as
// "localhost:3000". The connection can be half closed.
func (c Client) Dial(ctx context.Context, network, address string) (*mux.Stream, error) {
	return c.Stream(ctx, protocol.Request{Dial: &protocol.Dial{Network: network, Address: address}})
}

func gone(err error) error {
	for _, end := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, mux.ErrLost} {
		if errors.Is(err, end) {
			return ErrGone
		}
	}
	return fmt.Errorf("cannot understand the guest: %w", err)
}

// Printable returns a guest's text without the control characters by which it
// could drive the host's terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
