// Package relay joins two connections so that each end sees the other's
// half-close as a half-close, and its failure as a failure.
package relay

import (
	"io"
	"sync"
	"sync/atomic"
)

// bufferSize is a little under the guest's segment size, so that a full read
// makes one packet.
const bufferSize = 63 << 10

// Join copies between a and b until both directions have ended, and closes them.
func Join(a, b io.ReadWriteCloser) {
	var failed atomic.Bool
	pump := func(dst, src io.ReadWriteCloser) {
		buf := make([]byte, bufferSize)
		for {
			n, err := src.Read(buf)
			if n > 0 {
				if _, err := dst.Write(buf[:n]); err != nil {
					// What dst said before it left is still to be delivered.
					failed.Store(true)
					return
				}
			}
			if err == io.EOF {
				_ = CloseWrite(dst)
				return
			} else if err != nil {
				Abort(dst)
				Abort(src)
				return
			}
		}
	}
	var wg sync.WaitGroup
	wg.Go(func() { pump(a, b) })
	pump(b, a)
	wg.Wait()
	if failed.Load() {
		Abort(a)
		Abort(b)
		return
	}
	_ = a.Close()
	_ = b.Close()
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
	if tcp, ok := c.(interface{ SetLinger(seconds int) error }); ok {
		_ = tcp.SetLinger(0)
	}
	_ = c.Close()
}
