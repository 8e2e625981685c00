package supervisor

import (
	"context"
	"fmt"
	"net"

	"github.com/hatchery/hatchery/runtime/internal/network/forward"
)

// openForwards takes the configured ports before booting, so that a busy one
// fails at once.
func (s *supervisor) openForwards() error {
	s.forwards = forward.New(s.dialGuest)
	for _, port := range s.job.Sandbox.Ports {
		if _, err := s.forwards.Add(port); err != nil {
			return err
		}
	}
	return nil
}

func (s *supervisor) dialGuest(ctx context.Context, port uint16) (net.Conn, error) {
	select {
	case <-s.booted:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	conn, err := s.guest.Dial(ctx, "tcp", fmt.Sprintf("localhost:%d", port))
	if err != nil {
		return nil, err
	}
	return conn, nil
}
