package sandbox

import (
	"context"
	"errors"

	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
)

// A Forward leads a TCP port on the host's loopback to one on the guest's.
type Forward struct {
	Host  uint16 `json:"host"`
	Guest uint16 `json:"guest"`
}

// Forwards returns the guest's forwards, by host port.
func (g *Guest) Forwards(ctx context.Context) ([]Forward, error) {
	status, err := g.call(ctx, supervisor.Request{})
	forwards := make([]Forward, len(status.Forwards))
	for i, port := range status.Forwards {
		forwards[i] = Forward(port)
	}
	return forwards, err
}

// AddForward adds a forward until the guest stops, whatever its network mode.
// A host port of 0 asks for any free one, which the result has.
func (g *Guest) AddForward(ctx context.Context, forward Forward) (Forward, error) {
	status, err := g.call(ctx, supervisor.Request{AddForward: new(config.Port(forward))})
	return Forward(status.Added), err
}

// RemoveForward frees a host port, and cuts the connections through it.
func (g *Guest) RemoveForward(ctx context.Context, hostPort uint16) error {
	if hostPort == 0 {
		return errors.New("no forward has the host port 0")
	}
	_, err := g.call(ctx, supervisor.Request{RemoveForward: hostPort})
	return err
}
