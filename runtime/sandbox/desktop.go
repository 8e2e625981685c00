package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/imagefs"
)

// Desktop returns the desktop of a guest that was booted with computer_use.
// Close it before g.
func (g *Guest) Desktop() (*gui.Desktop, error) {
	name := g.context.Name()
	if !g.status.ComputerUse {
		return nil, hint.Wrap(fmt.Errorf("the guest of %q has no desktop", name),
			"set sandbox.computer_use to true, and run \"runtime boot --restart %s\"", name)
	}
	state, alive := g.context.state.State()
	if !alive || len(state.Images) == 0 {
		return nil, g.context.explain(ErrNotRunning)
	}
	return gui.New(desktopMachine{g, imagefs.FS(state.Images[0])}), nil
}

type desktopMachine struct {
	guest *Guest
	// template is the store's copy, which guests have only read-only.
	template fs.FS
}

func (m desktopMachine) Image() fs.FS { return m.template }

func (m desktopMachine) Dial(ctx context.Context, path string) (net.Conn, error) {
	return m.guest.Dial(ctx, "unix", path)
}

func (m desktopMachine) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	return m.guest.Run(ctx, Command{Args: args, Dir: "/", Stdin: stdin, Stdout: stdout, Stderr: stderr})
}
