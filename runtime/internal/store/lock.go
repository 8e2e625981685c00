package store

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = 10 * time.Millisecond

// A Lock is held by at most one process, and is freed when that dies.
type Lock struct {
	store Store
	name  string
}

func (l Lock) path() string { return l.store.path("locks", l.name) }

// Take waits for the lock.
func (l Lock) Take(ctx context.Context) (release func(), err error) {
	if err := l.store.makeDir(l.store.path("locks")); err != nil {
		return nil, err
	}
	file := flock.New(l.path())
	if _, err := file.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", l.path(), err)
	}
	return func() { _ = file.Unlock() }, nil
}

// Held reports whether somebody has the lock now.
func (l Lock) Held() bool {
	file := flock.New(l.path(), flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	free, err := file.TryRLock() // shared, so that two who only look do not see each other
	return err == nil && !free
}
