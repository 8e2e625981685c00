package share

import (
	"slices"
	"sync"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A handle is a file or directory that is open on the host.
type handle struct {
	node   *node
	access hostfs.Access
	quota  *quota
	refs   int // under names.mu

	mu      sync.RWMutex
	file    hostfs.File // nil for a directory, and for a file that could not be reopened
	listing *listing    // nil for a file
}

// use runs do on the open file, beside any others.
func (h *handle) use(do func(hostfs.File) error) error {
	h.mu.RLock()
	defer h.mu.RUnlock()
	switch {
	case h.listing != nil:
		return wire.EISDIR
	case h.file == nil:
		return wire.ESTALE
	}
	return do(h.file)
}

func (h *handle) stat() (a wire.Attr, err error) {
	err = h.use(func(f hostfs.File) error {
		a, err = f.Stat()
		return err
	})
	return a, err
}

// closeOnHost needs mu. Its error goes unreported, since the guest's close(2)
// would drop it: a program that cares calls fsync.
func (h *handle) closeOnHost() {
	if h.listing != nil {
		h.listing.close()
	} else if h.file != nil {
		h.file.Close()
		h.file = nil
	}
}

// addHandle makes h known at its node, held once.
func (t *names) addHandle(h *handle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h.refs = 1
	h.node.refs++
	h.node.handles = append(h.node.handles, h)
}

// findFile returns, held, the newest file open at n with that access, or nil.
func (t *names) findFile(n *node, access hostfs.Access) *handle {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, h := range slices.Backward(n.handles) {
		if h.listing == nil && h.access.Has(access) {
			h.refs++
			return h
		}
	}
	return nil
}

// handlesBelow returns, held, all that is open at or below dir.
func (t *names) handlesBelow(dir *node) (found []*handle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, n := range t.nodes {
		if len(n.handles) == 0 {
			continue
		}
		above := n
		for above != nil && above != dir {
			above = above.parent
		}
		if above != nil {
			found = append(found, n.handles...)
		}
	}
	for _, h := range found {
		h.refs++
	}
	return found
}

func (t *names) releaseHandle(h *handle) {
	t.mu.Lock()
	h.refs--
	last := h.refs == 0
	if last {
		h.node.handles = slices.DeleteFunc(h.node.handles, func(other *handle) bool { return other == h })
		if len(h.node.handles) == 0 {
			h.node.handles = nil
		}
		t.releaseLocked(h.node)
	}
	t.mu.Unlock()
	if last {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.closeOnHost()
		h.quota.give()
	}
}
