package share

import (
	"sync"
	"sync/atomic"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// What one share's guest may hold, over all its connections. docs/shares.md
// lists these and the memory that they add up to.
const (
	maxConnections = 8
	maxInFlight    = 32
	maxFids        = 32768
	maxNodes       = 32768
	maxOpenFiles   = 8192
	maxOpenDirs    = 1024

	maxName   = 255
	maxTarget = 4095
	maxPath   = 16 << 10
)

// A quota counts the use of something limited.
type quota struct {
	max  int64
	used atomic.Int64
}

func (q *quota) take() error {
	if q.used.Add(1) > q.max {
		q.give()
		return wire.ENFILE
	}
	return nil
}

func (q *quota) give() { q.used.Add(-1) }

// A buffer holds one message. Few need a large one: of a request and its reply,
// never both.
type buffer struct {
	bytes []byte
	pool  *sync.Pool
}

var smallBuffers, largeBuffers sync.Pool

func newBuffer(size uint32) *buffer {
	pool, capacity := &smallBuffers, wire.MaxControl
	if size > wire.MaxControl {
		pool, capacity = &largeBuffers, wire.MaxMessage
	}
	if b, ok := pool.Get().(*buffer); ok {
		return b
	}
	return &buffer{make([]byte, capacity), pool}
}

func (b *buffer) free() { b.pool.Put(b) }
