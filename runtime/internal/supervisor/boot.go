package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// consoleLines is how much of the console a failed boot shows.
const consoleLines = 15

var errBootStopped = errors.New("the boot was stopped")

// boot returns a machine whose link is authenticated and whose filesystems are
// all mounted, or else leaves none running.
func (s *supervisor) boot(ctx context.Context, layout blueprint.Machine, title string) (*machine, error) {
	defer progress.Start(ctx, title, 0).Done()
	secret := link.NewSecret()
	defer os.Remove(layout.Plan.Initrd) // it holds the secret
	if err := Seed(ctx, s.job.Blueprint, layout, secret); err != nil {
		return nil, err
	}
	vm, err := s.engine.Start(ctx, layout.Plan, s.console)
	if err != nil {
		return nil, err
	}
	m := newMachine(vm, s.state.Store)
	if err := m.connect(ctx, secret); err != nil {
		_ = m.halt()
		return nil, s.withConsole(err)
	}
	go m.keepTime()
	if err := s.furnish(ctx, m, layout); err != nil {
		_ = m.shutDown() // volumes may be mounted
		return nil, s.withConsole(err)
	}
	return m, nil
}

func (s *supervisor) furnish(ctx context.Context, m *machine, layout blueprint.Machine) error {
	root := layout.Root
	root.Network = s.network.Guest()
	if layout.Desktop {
		root.Env = s.desktopEnv()
	}
	if err := m.Call(ctx, protocol.Request{Root: &root}); err != nil {
		return fmt.Errorf("cannot mount the root: %w", err)
	}
	if root.Network.Interface != nil {
		frames, err := m.Stream(ctx, protocol.Request{Network: &root.Network})
		if err != nil {
			return fmt.Errorf("cannot start the network: %w", err)
		}
		go func() {
			if err := s.network.Serve(frames); err != nil && m.streams.Err() == nil {
				log.Printf("the network has ended: %v", err)
			}
		}()
	}
	if err := m.mountAll(ctx, layout.Shares, layout.Volumes); err != nil || !layout.Desktop {
		return err
	}
	return s.startDesktop(ctx, m)
}

// withConsole adds what the guest said last, which is usually why it failed.
func (s *supervisor) withConsole(err error) error {
	if errors.Is(err, context.Canceled) {
		return errBootStopped
	}
	console, _ := s.state.ReadLog(store.ConsoleLog) // without it, err still says what failed
	if tail := Tail(console, consoleLines); tail != "" {
		err = fmt.Errorf("%w\nThe console ends with:\n%s", err, tail)
	}
	if hint.Of(err) == "" {
		err = hint.Wrap(err, "\"runtime logs\" shows the whole console, and \"runtime doctor\" checks this host")
	}
	return err
}

// Tail returns the last lines of a guest's log, indented and safe to print.
func Tail(text []byte, lines int) string {
	const longest = 8 << 10
	all := slices.Collect(strings.Lines(strings.TrimSpace(guest.Printable(string(text[max(0, len(text)-longest):])))))
	if len(all) == 0 {
		return ""
	}
	return "  " + strings.Join(all[max(0, len(all)-lines):], "  ")
}
