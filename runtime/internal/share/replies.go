package share

import (
	"fmt"
	"io"
	"sync"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// replies writes a session's answers, whole and in the order that flush(5)
// demands: once a flush is answered, the request that it named never is.
type replies struct {
	conn io.Writer
	fail func(error)

	writing sync.Mutex // taken before mu
	mu      sync.Mutex
	owed    map[wire.Tag]*debt
}

// A debt is a reply that has not been sent.
type debt struct {
	request wire.Header
	flushes []wire.Tag // to be answered right after it
}

// changesNothing reports whether a client that never hears the outcome of a
// request is none the worse.
func changesNothing(t wire.Type) bool {
	switch t {
	case wire.Tread, wire.Treaddir, wire.Treadlink, wire.Tgetattr, wire.Tstatfs, wire.Tfsync:
		return true
	}
	return false
}

func (r *replies) owe(request wire.Header) (*debt, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := &debt{request: request}
	return d, r.claim(request.Tag, d)
}

func (r *replies) claim(tag wire.Tag, d *debt) error {
	if r.owed[tag] != nil {
		return fmt.Errorf("tag %d is already in use", tag)
	}
	r.owed[tag] = d
	return nil
}

// pay sends a reply, unless its request was abandoned. The tags are freed
// first, since the client may use one again the moment that it has the reply.
func (r *replies) pay(d *debt, message []byte) {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mu.Lock()
	wanted := r.owed[d.request.Tag] == d
	if wanted {
		delete(r.owed, d.request.Tag)
		for _, tag := range d.flushes {
			delete(r.owed, tag)
		}
	}
	r.mu.Unlock()
	if wanted {
		r.write(message)
		for _, tag := range d.flushes {
			r.writeFlushed(tag)
		}
	}
}

// flush abandons the old request at once if that is safe, so that Ctrl-C ends a
// read from a stalled disk. Otherwise the client has to learn what happened,
// and the flush is answered after it.
func (r *replies) flush(tag, old wire.Tag) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mu.Lock()
	if d := r.owed[old]; d != nil && !changesNothing(d.request.Type) {
		defer r.mu.Unlock()
		d.flushes = append(d.flushes, tag)
		return r.claim(tag, d)
	}
	delete(r.owed, old)
	r.mu.Unlock()
	r.writeFlushed(tag)
	return nil
}

func (r *replies) writeFlushed(tag wire.Tag) {
	reply := wire.NewReply(nil, wire.Header{Type: wire.Tflush, Tag: tag})
	r.write(reply.Bytes())
}

func (r *replies) write(message []byte) {
	if _, err := r.conn.Write(message); err != nil {
		r.fail(err)
	}
}
