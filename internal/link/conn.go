// Package link is the one connection between a host and its guest.
//
// The hypervisor supplies a wire, and another when that one is cut. The ends
// prove themselves on each wire with [Identity.Greet] and [Identity.Answer],
// and then hand it to [Conn.Carry]. A [Conn] numbers and acknowledges bytes,
// and sends again what a cut swallowed, so that the streams above it (package
// mux) never notice. They must not: a 9P mount dies with its connection.
package link

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
)

// A frame is a header and then its payload. The header holds how many payload
// bytes its sender has ever received (u64), and the payload's length (u32).
// The first frame on a wire is empty, and tells the peer where to resume.
const (
	headerSize = 12
	maxPayload = 128 << 10
	// maxUnacked bounds what a Conn keeps for replay. Past it, Write waits.
	maxUnacked = 4 << 20
	// ackEvery is how much a Conn with nothing to say receives before it
	// acknowledges that in an empty frame.
	ackEvery = maxUnacked / 8
)

var errReplaced = errors.New("another wire has taken over")

// A Conn is a byte stream that outlives its wires. Acknowledgements arrive
// through Read, so exactly one goroutine must be reading at all times.
type Conn struct {
	mu       sync.Mutex
	sendable sync.Cond // Carry may have something to do
	changed  sync.Cond // Read or Write may go on
	wire     *wire     // nil during a cut
	unacked  bytes.Buffer
	acked    uint64 // the position of unacked's first byte
	received uint64
	err      error
}

type wire struct {
	io.ReadWriteCloser
	in      *bufio.Reader
	left    int    // what Read has yet to take of the current payload
	resumed bool   // the peer has said where to resume
	sent    uint64 // the position of the next byte to send
	told    uint64 // the last acknowledgement sent
	err     error  // why it was dropped
}

// NewConn returns a Conn that has no wire yet.
func NewConn() *Conn {
	c := new(Conn)
	c.sendable.L, c.changed.L = &c.mu, &c.mu
	return c
}

// Carry moves the Conn to an authenticated wire, and returns the reason once
// that wire is cut or replaced, or the Conn is closed. It closes the wire.
func (c *Conn) Carry(rw io.ReadWriteCloser) error {
	defer rw.Close()
	w := &wire{ReadWriteCloser: rw, in: bufio.NewReaderSize(rw, 64<<10)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return c.err
	}
	c.drop(c.wire, errReplaced)
	c.wire = w
	c.changed.Broadcast()

	frame := make([]byte, 0, headerSize+maxPayload)
	for c.wire == w {
		payload := c.unsent(w)
		w.told, w.sent = c.received, w.sent+uint64(len(payload))
		frame = binary.BigEndian.AppendUint64(frame[:0], w.told)
		frame = binary.BigEndian.AppendUint32(frame, uint32(len(payload)))
		frame = append(frame, payload...)

		c.mu.Unlock()
		_, err := w.Write(frame)
		c.mu.Lock()
		if err != nil {
			c.drop(w, err)
		}
		for c.wire == w && len(c.unsent(w)) == 0 && c.received-w.told < ackEvery {
			c.sendable.Wait()
		}
	}
	return w.err
}

func (c *Conn) unsent(w *wire) []byte {
	if !w.resumed {
		return nil
	}
	rest := c.unacked.Bytes()[w.sent-c.acked:]
	return rest[:min(len(rest), maxPayload)]
}

// drop gives up w, if it is still the current wire.
func (c *Conn) drop(w *wire, why error) {
	if w == nil || c.wire != w {
		return
	}
	c.wire, w.err = nil, why
	go w.Close() // it may wait for a read or write, which may wait for c.mu
	c.sendable.Broadcast()
}

// Write queues p. During a cut it succeeds until the replay buffer is full,
// and then waits.
func (c *Conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && c.unacked.Len() >= maxUnacked {
		c.changed.Wait()
	}
	if c.err != nil {
		return 0, c.err
	}
	c.sendable.Broadcast()
	return c.unacked.Write(p)
}

// Read waits out cuts. It fails only when the Conn is closed, or the peer
// breaks the protocol.
func (c *Conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var header [headerSize]byte
	for c.err == nil && len(p) > 0 {
		switch w := c.wire; {
		case w == nil:
			c.changed.Wait()
		case w.left == 0:
			if c.take(w, header[:], headerSize) > 0 {
				c.acceptHeader(w, binary.BigEndian.Uint64(header[:]), binary.BigEndian.Uint32(header[8:]))
			}
		default:
			if n := c.take(w, p[:min(len(p), w.left)], 1); n > 0 {
				w.left -= n
				if c.received += uint64(n); c.received-w.told >= ackEvery {
					c.sendable.Broadcast()
				}
				return n, nil
			}
		}
	}
	return 0, c.err
}

// take reads from w with the lock released. Bytes from a wire that was
// dropped meanwhile do not count, because the peer will send them again.
func (c *Conn) take(w *wire, p []byte, atLeast int) int {
	c.mu.Unlock()
	n, err := io.ReadAtLeast(w.in, p, atLeast)
	c.mu.Lock()
	if err != nil {
		c.drop(w, err)
	}
	if c.wire != w {
		return 0
	}
	return n
}

func (c *Conn) acceptHeader(w *wire, ack uint64, length uint32) {
	if !w.resumed {
		w.resumed, w.sent = true, min(ack, c.acked+uint64(c.unacked.Len()))
		c.sendable.Broadcast()
	}
	if ack < c.acked || ack > w.sent || length > maxPayload {
		c.fail(fmt.Errorf("malformed frame on the link: %d bytes long, acknowledging %d of %d", length, ack, w.sent))
		return
	}
	w.left = int(length)
	c.unacked.Next(int(ack - c.acked))
	c.acked = ack
	c.changed.Broadcast()
}

func (c *Conn) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.drop(c.wire, c.err)
	c.changed.Broadcast()
}

// Close ends the Conn for good, and discards what is still queued.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fail(net.ErrClosed)
	return nil
}
