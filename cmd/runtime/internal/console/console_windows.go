package console

import (
	"context"
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/text/encoding/unicode"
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

// keys returns what is typed at a raw console. Package os would take Ctrl-Z,
// which the guest's shell needs, for the end of the input.
func keys(console *os.File) io.Reader {
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Reader(utf16Console(console.Fd()))
}

type utf16Console windows.Handle

func (c utf16Console) Read(p []byte) (int, error) {
	var units uint32
	err := windows.ReadConsole(windows.Handle(c), (*uint16)(unsafe.Pointer(&p[0])), uint32(len(p)/2), &units, nil)
	return 2 * int(units), err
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
