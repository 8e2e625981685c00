package share

import (
	"sync"
	"sync/atomic"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A fid never changes: opening or walking one puts another in its place. It
// lasts while the table or a request holds it, so a clunk cannot take a file
// from under a read.
type fid struct {
	node   *node
	isDir  bool
	handle *handle       // nil unless open
	access hostfs.Access // 0 unless open
	refs   atomic.Int32
}

// A fidTable holds the fids of a session.
type fidTable struct {
	server *Server
	mu     sync.Mutex
	byID   map[wire.Fid]*fid // nil once closed
}

// get returns a fid, held.
func (t *fidTable) get(id wire.Fid) (*fid, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.byID[id]
	if f == nil {
		return nil, wire.EBADF
	}
	f.refs.Add(1)
	return f, nil
}

// put makes id mean f, if it now means old, which is nil for a new id and
// otherwise held by the caller. It takes over f's handle, even if it fails.
func (t *fidTable) put(id wire.Fid, old, f *fid) (err error) {
	t.server.names.hold(f.node)
	f.refs.Store(1)
	t.mu.Lock()
	switch {
	case t.byID == nil || t.byID[id] != old:
		err = wire.EBADF
	case old == nil:
		err = t.server.fids.take()
	}
	if err == nil {
		t.byID[id], f = f, old
	}
	t.mu.Unlock()
	if f != nil {
		t.release(f)
	}
	return err
}

func (t *fidTable) remove(id wire.Fid) error {
	t.mu.Lock()
	f := t.byID[id]
	delete(t.byID, id)
	t.mu.Unlock()
	if f == nil {
		return wire.EBADF
	}
	t.server.fids.give()
	t.release(f)
	return nil
}

func (t *fidTable) release(f *fid) {
	if f.refs.Add(-1) > 0 {
		return
	}
	if f.handle != nil {
		t.server.names.releaseHandle(f.handle)
	}
	t.server.names.release(f.node)
}

// clear forgets every fid.
func (t *fidTable) clear() { t.swap(map[wire.Fid]*fid{}) }

// close is clear for good.
func (t *fidTable) close() { t.swap(nil) }

func (t *fidTable) swap(next map[wire.Fid]*fid) {
	t.mu.Lock()
	old := t.byID
	if old != nil {
		t.byID = next
	}
	t.mu.Unlock()
	for _, f := range old {
		t.server.fids.give()
		t.release(f)
	}
}
