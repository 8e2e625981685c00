// Package gui sees and drives the desktop of a guest that boots the GUI image.
//
// Get a [Desktop] from the Desktop method of a sandbox's Guest. Coordinates are
// pixels of the screen, from its top left corner. Whatever comes back, be it a
// picture, a title or the clipboard, is the guest's to choose: it is bounded
// here, but must not be trusted.
package gui

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"net"
	"strings"
	"time"

	"github.com/hatchery/hatchery/gui/internal/rfb"
	"github.com/hatchery/hatchery/internal/hint"
)

const (
	screenSocket = "/run/user/1000/vnc"
	// patience bounds one exchange with the guest, emulated on a busy host.
	patience = 2 * time.Minute
	// restartWait is how long a session that has died may take to come back.
	restartWait = 30 * time.Second
)

var errSilent = fmt.Errorf("the desktop did not answer within %v", patience)

// A Machine is the guest that a desktop runs in.
type Machine interface {
	// Dial connects to a Unix socket in the guest.
	Dial(ctx context.Context, path string) (net.Conn, error)
	// Run runs a program as the desktop's user, and returns its exit status.
	Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error)
	// Image returns the files of the image that the guest was booted from, as
	// the host has them: nothing that the guest wrote may show.
	Image() fs.FS
}

// A Desktop is a guest's screen, keyboard, pointer, windows and clipboard. It
// is safe for concurrent use, and outlasts a restart of the session.
type Desktop struct {
	machine Machine
	// turn is held by whoever uses the connection or the keyboard.
	turn   chan struct{}
	conn   net.Conn
	client *rfb.Client
}

// New returns a machine's desktop. It connects when it is first used.
func New(machine Machine) *Desktop {
	return &Desktop{machine: machine, turn: make(chan struct{}, 1)}
}

// Close ends the connection. The desktop and its windows go on.
func (d *Desktop) Close() error {
	return d.inTurn(context.Background(), func() error {
		d.disconnect()
		return nil
	})
}

func (d *Desktop) inTurn(ctx context.Context, use func() error) error {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
		return use()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// withScreen calls use once, on a connection that has just proved to be alive.
func (d *Desktop) withScreen(ctx context.Context, use func(*rfb.Client) error) error {
	return d.inTurn(ctx, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
		defer cancel()
		if d.conn == nil || d.exchange(ctx, func() error { return d.client.Sync() }) != nil {
			if err := d.connect(ctx); err != nil {
				return err
			}
		}
		return d.exchange(ctx, func() error { return use(d.client) })
	})
}

// exchange drops the connection if talk fails, or if ctx ends first.
func (d *Desktop) exchange(ctx context.Context, talk func() error) error {
	conn := d.conn
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := talk()
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		d.disconnect()
	}
	return err
}

func (d *Desktop) connect(ctx context.Context) (err error) {
	for began := time.Now(); ; {
		if d.conn, err = d.machine.Dial(ctx, screenSocket); err == nil {
			break
		}
		d.conn = nil
		// Only a socket that is missing or dead means a session on its way back.
		if !strings.Contains(err.Error(), screenSocket) || time.Since(began) > restartWait {
			return hint.Wrap(fmt.Errorf("cannot reach the desktop: %w", err), "if the guest is running, its /var/log/hatchery-desktop.log says why")
		}
		if err := pause(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
	return d.exchange(ctx, func() (err error) {
		if d.client, err = rfb.Connect(d.conn); errors.Is(err, io.EOF) {
			return errors.New("the desktop ended the connection")
		}
		return err
	})
}

func (d *Desktop) disconnect() {
	if d.conn != nil {
		_ = d.conn.Close() // nothing that matters is unsent
	}
	d.conn, d.client = nil, nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func offScreen(what string, screen image.Rectangle) error {
	return fmt.Errorf("%s is off the screen, which is %dx%d", what, screen.Dx(), screen.Dy())
}

// failed says what could not be done, unless err is nil.
func failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s: %w", action, err)
}
