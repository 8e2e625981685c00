package standin

import (
	"io"
	"slices"
)

// A console holds a machine's output until the DLL asks for it.
type console struct{ chunks chan []byte }

func newConsole() *console { return &console{make(chan []byte, 1<<16)} }

// Write drops what nobody reads, as a serial port does.
func (c *console) Write(p []byte) (int, error) {
	select {
	case c.chunks <- slices.Clone(p):
	default:
	}
	return len(p), nil
}

func (c *console) close() { close(c.chunks) }

func (c *console) copyTo(w io.Writer) {
	for chunk := range c.chunks {
		_, _ = w.Write(chunk) // The reader's process may have been killed.
	}
}
