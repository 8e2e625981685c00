package network

import (
	"io"
	"sync"

	"github.com/hatchery/hatchery/internal/protocol"
)

// outboxSize is how much may wait for the stream before senders must.
const outboxSize = 256 << 10

// An outbox gathers the frames that are sent during one write to the stream
// into the next. When it is full, senders wait: a dropped packet would cost
// TCP a timeout.
type outbox struct {
	mu      sync.Mutex
	filled  sync.Cond
	emptied sync.Cond
	frames  []byte
	closed  bool
}

func newOutbox() *outbox {
	o := new(outbox)
	o.filled.L, o.emptied.L = &o.mu, &o.mu
	return o
}

// send queues the packet that parts make up.
func (o *outbox) send(parts ...[]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.frames) >= outboxSize && !o.closed {
		o.emptied.Wait()
	}
	if !o.closed {
		o.frames = protocol.AppendFrame(o.frames, parts...)
		o.filled.Signal()
	}
}

// drain writes frames to stream until that fails or the outbox is closed.
func (o *outbox) drain(stream io.Writer) {
	var batch []byte
	for {
		o.mu.Lock()
		for len(o.frames) == 0 && !o.closed {
			o.filled.Wait()
		}
		batch, o.frames = o.frames, batch[:0]
		o.emptied.Broadcast()
		o.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		if _, err := stream.Write(batch); err != nil {
			return
		}
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.frames = true, nil
	o.filled.Signal()
	o.emptied.Broadcast()
}
