package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/volume"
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
	if err := s.seed(ctx, layout, secret); err != nil {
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

// seed makes the machine's files. The template is not among them: it is never copied.
func (s *supervisor) seed(ctx context.Context, layout blueprint.Machine, secret link.Secret) error {
	if err := volume.Create(ctx, layout.Upper(), "upper", s.job.Sandbox.RootSize); err != nil {
		return fmt.Errorf("cannot make the root's disk: %w", err)
	}
	for _, v := range layout.Volumes {
		if err := s.state.EnsureVolume(ctx, v, s.job.Sandbox.DiskSize); err != nil {
			return err
		}
	}
	if err := writeInitrd(layout.Plan.Initrd, secret, s.job.Images.Initrd, s.job.Images.Modules); err != nil {
		return fmt.Errorf("cannot make this boot's initrd: %w", err)
	}
	return nil
}

// writeInitrd joins archives, which the kernel unpacks one after the other.
// The secret travels this way because any process can read a command line.
func writeInitrd(path string, secret link.Secret, parts ...string) (err error) {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	for _, part := range slices.DeleteFunc(parts, func(part string) bool { return part == "" }) {
		if err := appendArchive(out, part); err != nil {
			return err
		}
	}
	return cpio.Write(out, time.Time{}, cpio.Entry{Name: protocol.SecretFile, Mode: 0o600, Data: secret[:]})
}

func appendArchive(out io.Writer, path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	size, err := io.Copy(out, in)
	if err == nil {
		_, err = out.Write(cpio.Padding(size))
	}
	return err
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
