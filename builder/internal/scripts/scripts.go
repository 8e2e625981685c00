// Package scripts runs programs inside a file tree, as root and without a
// network, and returns the tree that they leave. Start with [NewRunner].
//
// Importing the package lets the running binary serve as the helper process
// that lives in the namespaces: it is started again, and never reaches main.
package scripts

import (
	"context"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/hatchery/hatchery/builder/tree"
)

// A Runner is a way to run programs in a tree. Trees go in and out as streams,
// so it needs to share no filesystem with its caller.
type Runner interface {
	// Start returns a session with an empty root. Its programs are told that
	// the time is epoch. Cancelling ctx makes every method but Close fail.
	Start(ctx context.Context, epoch time.Time) (Session, error)
}

// A Session is a root directory. It is not safe for concurrent use. After any
// error but an [ExitError], it can only be closed.
type Session interface {
	// Add puts files in the root, in place of any of the same name, and makes
	// the directories that they lack. A node given twice is a hard link.
	Add(files iter.Seq2[string, *tree.Node]) error
	// Run runs a program, and then ends every process that it has left.
	Run(Command) error
	// Sweep removes what matches one of the patterns of [path.Match], except
	// for the files that Add has put there.
	Sweep(patterns ...string) error
	// Export writes the root as a tar archive, sorted by name, with no time
	// later than the epoch. It can be called once.
	Export(io.Writer) error
	// Close ends the session, and leaves nothing of it.
	Close() error
}

// A Command is a program to run in the root, with no input.
type Command struct {
	// Args starts with the program's absolute path.
	Args []string
	// Line, if set, gets each line of standard output and standard error.
	Line func(string)
}

// Shell returns the command that runs a script, and stops at its first failure.
func Shell(script string) Command { return Command{Args: []string{"/bin/sh", "-ec", script}} }

// An ExitError says that a program failed.
type ExitError struct {
	// Reason is its exit status, or the signal that ended it.
	Reason string
	// Output is the last lines that it wrote.
	Output []string
}

func (e *ExitError) Error() string {
	return strings.Join(append([]string{e.Reason}, e.Output...), "\n    ")
}
