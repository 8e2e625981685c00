package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

const maxForwards = 32

// addForwardArgs has no host port: with one, a guest could pose as a service
// that the host's programs trust.
type addForwardArgs struct {
	target
	GuestPort uint16 `json:"guest_port"`
}

type removeForwardArgs struct {
	target
	HostPort uint16 `json:"host_port"`
}

func (s *server) addForwards() {
	addOnGuest(s, changing("forward_add", "Let the user reach a TCP port of the guest, at a free port of the host's 127.0.0.1, which you get back."), addForward)
	addOnGuest(s, changing("forward_remove", "Remove a port forward."),
		func(ctx context.Context, guest *sandbox.Guest, in removeForwardArgs) (result, error) {
			return done(guest.RemoveForward(ctx, in.HostPort))
		})
	addOnGuest(s, reading("forward_list", "List the guest's port forwards."),
		func(ctx context.Context, guest *sandbox.Guest, _ target) (result, error) {
			return report(guest.Forwards(ctx))
		})
}

func addForward(ctx context.Context, guest *sandbox.Guest, in addForwardArgs) (result, error) {
	forwards, err := guest.Forwards(ctx)
	existing := slices.IndexFunc(forwards, func(f sandbox.Forward) bool { return f.Guest == in.GuestPort })
	switch {
	case err != nil:
		return nil, err
	case in.GuestPort == 0:
		return nil, errors.New("cannot forward the port 0")
	case existing >= 0:
		return report(forwards[existing], nil)
	case len(forwards) >= maxForwards:
		return nil, fmt.Errorf("the guest has %d forwards already: remove one", len(forwards))
	}
	return report(guest.AddForward(ctx, sandbox.Forward{Guest: in.GuestPort}))
}
