package console

import (
	"context"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// Go gives Ctrl-C and a closing console Linux's own numbers.
var relayedSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM}

// passEscapes has the console interpret the guest's output as a terminal would.
func passEscapes(output *os.File) (restore func()) {
	handle := windows.Handle(output.Fd())
	var mode uint32
	if windows.GetConsoleMode(handle, &mode) != nil {
		return func() {}
	}
	_ = windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING|windows.DISABLE_NEWLINE_AUTO_RETURN)
	return func() { _ = windows.SetConsoleMode(handle, mode) }
}

// onResize polls: a console reports its size only among the input events,
// which reading the keys as bytes throws away.
func onResize(ctx context.Context, check func()) {
	for {
		select {
		case <-time.After(200 * time.Millisecond):
			check()
		case <-ctx.Done():
			return
		}
	}
}
