// Package console makes a guest command feel like a local one: it gets this
// process's streams and signals, and its terminal if it has one.
package console

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

// Attach connects command to this process, until detach is called. The command
// gets a terminal only if all three streams are one, since a terminal would
// mix its outputs and alter redirected bytes.
func Attach(command *sandbox.Command, allowTerminal bool) (detach func(), err error) {
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	ctx, stop := context.WithCancel(context.Background())
	command.Signals = relaySignals(ctx)
	if !allowTerminal || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || !isTerminal(os.Stderr) {
		return stop, nil
	}

	restoreOutput := passEscapes(os.Stdout)
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		stop()
		restoreOutput()
		return nil, fmt.Errorf("cannot take over the terminal: %w", err)
	}
	command.Env = append([]string{"TERM=" + terminalType()}, command.Env...)
	if colours := os.Getenv("COLORTERM"); colours != "" {
		command.Env = append([]string{"COLORTERM=" + colours}, command.Env...)
	}
	command.Stdin, command.Terminal, command.Resize = keys(os.Stdin), new(size()), relaySizes(ctx)
	return func() {
		stop()
		_ = term.Restore(int(os.Stdin.Fd()), cooked) // it may have hung up
		restoreOutput()
	}, nil
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// terminalType is one that a small image has a description of. Terminals with
// names of their own, such as xterm-kitty, all understand xterm's sequences.
func terminalType() string {
	switch name := os.Getenv("TERM"); name {
	case "dumb", "linux", "vt100", "xterm", "screen", "screen-256color", "tmux", "tmux-256color":
		return name
	}
	return "xterm-256color"
}

func size() sandbox.Size {
	columns, rows, _ := term.GetSize(int(os.Stdout.Fd())) // then the defaults serve
	return sandbox.Size{Columns: uint16(cmp.Or(columns, 80)), Rows: uint16(cmp.Or(rows, 24))}
}

func relaySignals(ctx context.Context) <-chan syscall.Signal {
	caught, relayed := make(chan os.Signal, 8), make(chan syscall.Signal, 8)
	signal.Notify(caught, relayedSignals...)
	go func() {
		defer signal.Stop(caught)
		for {
			select {
			case s := <-caught:
				relayed <- s.(syscall.Signal)
			case <-ctx.Done():
				return
			}
		}
	}()
	return relayed
}

func relaySizes(ctx context.Context) <-chan sandbox.Size {
	sizes, last := make(chan sandbox.Size, 1), size()
	go onResize(ctx, func() {
		if now := size(); now != last {
			last = now
			select {
			case sizes <- now:
			case <-ctx.Done():
			}
		}
	})
	return sizes
}
