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

// bootAttempts is how often a kernel may panic while it starts. Under QEMU's
// emulation a sound one does so now and then, most often in code that another
// processor has just patched.
const bootAttempts = 3

var (
	errBootStopped = errors.New("the boot was stopped")
	errKernelPanic = errors.New("its kernel panicked")
)

// boot returns a machine whose link is authenticated and whose filesystems are
// all mounted, or else leaves none running.
func (s *supervisor) boot(ctx context.Context, layout blueprint.Machine, title string) (*machine, error) {
	defer progress.Start(ctx, title, 0).Done()
	defer os.Remove(layout.Plan.Initrd) // it holds the secret
	m, err := s.start(ctx, layout)
	for attempt := 1; errors.Is(err, errKernelPanic) && attempt < bootAttempts; attempt++ {
		log.Printf("booting again: %v", err)
		m, err = s.start(ctx, layout)
	}
	if err != nil {
		return nil, err
	}
	go m.keepTime()
	if err := s.furnish(ctx, m, layout); err != nil {
		_ = m.shutDown() // volumes may be mounted
		return nil, s.withConsole(err)
	}
	return m, nil
}

// start returns a machine whose link is authenticated. It has mounted nothing yet.
func (s *supervisor) start(ctx context.Context, layout blueprint.Machine) (*machine, error) {
	secret := link.NewSecret()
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
		if ctx.Err() == nil && strings.Contains(s.consoleTail(), "Kernel panic") {
			err = fmt.Errorf("%w: %w", err, errKernelPanic)
		}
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
	if tail := s.consoleTail(); tail != "" {
		err = fmt.Errorf("%w\nThe console ends with:\n%s", err, tail)
	}
	if hint.Of(err) == "" {
		err = hint.Wrap(err, "\"runtime logs\" shows the whole console, and \"runtime doctor\" checks this host")
	}
	return err
}

func (s *supervisor) consoleTail() string {
	console, _ := s.state.ReadLog(store.ConsoleLog) // without it, an error still says what failed
	return Tail(console, consoleLines)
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
