package console

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
)

var relayedSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

// passEscapes has nothing to do: a terminal here always interprets them.
func passEscapes(*os.File) (restore func()) { return func() {} }

// keys returns what is typed at a raw terminal.
func keys(terminal *os.File) io.Reader { return terminal }

// onResize calls check whenever the terminal's size may have changed.
func onResize(ctx context.Context, check func()) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		check()
		select {
		case <-resized:
		case <-ctx.Done():
			return
		}
	}
}
