package mux

import (
	"errors"
	"io"
	"sync"
)

// A HalfCloser is a connection whose directions end separately, as a
// [Stream], a TCP connection and a Unix socket do.
type HalfCloser interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// Splice joins two connections until both directions have ended, passing half
// closes on, and then closes both.
func Splice(a, b HalfCloser) {
	var pumps sync.WaitGroup
	pumps.Go(func() { pump(a, b) })
	pump(b, a)
	pumps.Wait()
	_, _ = a.Close(), b.Close()
}

// pump tells a broken source from a destination that stopped listening. In the
// second case the destination's last words may still be on their way back.
func pump(dst, src HalfCloser) {
	buffer := make([]byte, maxData)
	for {
		n, err := src.Read(buffer)
		if n > 0 {
			if _, err := dst.Write(buffer[:n]); err != nil {
				return
			}
		}
		if errors.Is(err, io.EOF) {
			_ = dst.CloseWrite()
			return
		}
		if err != nil {
			_, _ = dst.Close(), src.Close()
			return
		}
	}
}
