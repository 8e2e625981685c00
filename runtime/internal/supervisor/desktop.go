package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/hatchery/hatchery/internal/capture"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/guest"
)

const (
	// desktopStarter comes with the desktop recipe. It takes the screen's width
	// and height, and returns when the session is ready.
	desktopStarter = "/usr/libexec/hatchery-desktop/start"
	desktopWait    = 6 * time.Minute
)

// desktopEnv returns the variables with which commands find the desktop. The
// paths are whole, so that they serve root too.
func (s *supervisor) desktopEnv() []string {
	run := "/run/user/" + strconv.Itoa(protocol.UserID)
	return []string{
		"WAYLAND_DISPLAY=" + run + "/wayland-0",
		"DISPLAY=:0",
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + run + "/bus",
		"XDG_SESSION_TYPE=wayland",
	}
}

// startDesktop runs once everything is mounted, in a guest with computer_use.
func (s *supervisor) startDesktop(ctx context.Context, m *machine) error {
	const notFound = 127
	ctx, cancel := context.WithTimeoutCause(ctx, desktopWait, fmt.Errorf("it was not ready within %v", desktopWait))
	defer cancel()
	size, output := s.job.Sandbox.Desktop, capture.Buffer{Limit: 8 << 10}
	status, err := m.Run(ctx, guest.Command{
		Exec:   protocol.Exec{Args: []string{desktopStarter, strconv.Itoa(size.Width), strconv.Itoa(size.Height)}, User: "0"},
		Stdout: &output, Stderr: &output,
	})
	switch {
	case err != nil:
		return fmt.Errorf("cannot start the desktop: %w", err)
	case status == notFound:
		return hint.Wrap(errors.New("computer_use is set, but the image has no desktop"),
			"build the image with \"imgbuild rootfs --gui\", or turn sandbox.computer_use off")
	case status != 0:
		return hint.Wrap(fmt.Errorf("cannot start the desktop, whose log ends with:\n%s", Tail([]byte(output.String()), consoleLines)),
			"see whether it starts without sandbox.provision and sandbox.desktop")
	}
	return nil
}
