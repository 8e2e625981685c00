// Package relay joins two connections so that each end sees the other's
// half-close as a half-close, and its failure as a failure.
package relay

import (
	"errors"
	"io"

	"github.com/hatchery/hatchery/internal/link/mux"
)

// maxRead is a little under the guest's segment size, so that a full read
// makes one packet.
const maxRead = 63 << 10

// Join copies between a and b until both directions have ended, and closes
// them. After an error it resets them, lest a part pass for the whole.
func Join(a, b io.ReadWriteCloser) {
	failed := func() {
		resetOnClose(a)
		resetOnClose(b)
	}
	mux.Splice(end{a, failed}, end{b, failed})
}

type end struct {
	io.ReadWriteCloser
	failed func()
}

func (e end) Read(p []byte) (int, error) {
	return e.check(e.ReadWriteCloser.Read(p[:min(len(p), maxRead)]))
}

func (e end) Write(p []byte) (int, error) { return e.check(e.ReadWriteCloser.Write(p)) }

func (e end) CloseWrite() error { return CloseWrite(e.ReadWriteCloser) }

func (e end) check(n int, err error) (int, error) {
	if err != nil && !errors.Is(err, io.EOF) {
		e.failed()
	}
	return n, err
}

// CloseWrite half-closes c, or closes it if it has no halves.
func CloseWrite(c io.Closer) error {
	if half, ok := c.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// Abort closes c, with a reset if it can send one.
func Abort(c io.Closer) {
	resetOnClose(c)
	_ = c.Close()
}

func resetOnClose(c io.Closer) {
	if tcp, ok := c.(interface{ SetLinger(seconds int) error }); ok {
		_ = tcp.SetLinger(0)
	}
}
