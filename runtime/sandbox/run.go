package sandbox

import (
	"context"
	"errors"
	"io"
	"syscall"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/guest"
)

// A Command is a program to run in a guest.
type Command struct {
	// Args is the program and its arguments, which no shell interprets. Without
	// any, the user's login shell runs.
	Args []string
	// Env holds NAME=VALUE pairs. The host's environment is never passed on.
	Env []string
	// Dir is where it runs: absolute, or relative to /workspace.
	Dir string
	// User is a name or a number. The default is "claude".
	User string

	// Stdin may be nil for no input. Run does not wait for a read of it that is
	// still blocked when the command ends.
	Stdin io.Reader
	// Stdout and Stderr may be nil to discard. They are never written to at
	// the same time.
	Stdout, Stderr io.Writer
	// Signals go to the command's process group. The numbers are Linux's.
	Signals <-chan syscall.Signal

	// Terminal, if set, gives the command a terminal of that size. All of its
	// output then goes to Stdout.
	Terminal *Size
	// Resize changes the terminal's size.
	Resize <-chan Size
}

// Size is a terminal's, in characters.
type Size = protocol.Size

// Run runs a command to its end, and returns its status as a shell would:
// 128+N after signal N, 126 if the program cannot be executed, 127 if it is not
// found. An error means that there is no status, as when the guest has died.
// When ctx ends, the command's process group is killed.
func (g *Guest) Run(ctx context.Context, cmd Command) (int, error) {
	return g.agent.Run(ctx, guest.Command{
		Exec:  protocol.Exec{Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir, User: cmd.User, Terminal: cmd.Terminal},
		Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr, Signals: cmd.Signals, Resize: cmd.Resize,
	})
}

// RunAll runs commands one after the other, until one fails. It returns the
// status of each that ran to its end, so all but the last are 0.
func (g *Guest) RunAll(ctx context.Context, commands ...Command) (statuses []int, err error) {
	for _, cmd := range commands {
		if len(cmd.Args) == 0 {
			return statuses, errors.New("a command in the sequence is empty")
		}
		status, err := g.Run(ctx, cmd)
		if err != nil {
			return statuses, err
		}
		if statuses = append(statuses, status); status != 0 {
			break
		}
	}
	return statuses, nil
}
