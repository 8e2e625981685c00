// Package modes remembers, for the files of one share, the Unix types and
// permissions that the host cannot store.
//
// Records are kept by path, without regard to case, so a script stays
// executable when an editor on the host replaces it. A [Table] is a journal of
// JSON lines that several processes may share, and that survives a kill at any
// moment.
package modes

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/winname"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A Record is what is known of one file. The zero Record is nothing.
type Record struct {
	Mode wire.Mode `json:"mode,omitzero"`
	// Digest identifies the content of the regular file that stands in for a
	// link, a FIFO or a socket. With other content, it is a regular file again.
	Digest string `json:"digest,omitzero"`
}

// A Table holds the records of one share. Paths are slash-separated and
// relative. It is safe for concurrent use, and holds no file open between calls.
type Table struct {
	share  string
	exists func(path string) bool
	lock   *flock.Flock // held, under mu, whenever the journal is open

	mu       sync.Mutex
	journal  journal
	tree     tree
	maxCost  int
	prunedAt time.Time
	unsynced bool
}

// Open loads or starts the table of the directory share, in stateDir. The table
// asks exists about paths, to drop stale records and to recover from a crash.
func Open(stateDir, share string, exists func(path string) bool) (*Table, error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(winname.Fold(share)))
	name := filepath.Join(stateDir, fmt.Sprintf("modes-%x", key[:8]))
	t := &Table{share: share, exists: exists, lock: flock.New(name + ".lock"), journal: journal{path: name + ".jsonl"}, maxCost: maxCost}
	return t, t.update(func() error { return nil })
}

// Get returns the record at path.
func (t *Table) Get(path string) (r Record, err error) {
	err = t.view(path, func(n *node) { r = n.record })
	return r, err
}

// HasStandIns reports whether any file directly in dir has a Digest.
func (t *Table) HasStandIns(dir string) (found bool, err error) {
	err = t.view(dir, func(n *node) {
		for _, child := range n.children {
			found = found || child.record.Digest != ""
		}
	})
	return found, err
}

// Set replaces the record at path, and keeps those below it. It fails with
// ENOSPC if the table is full.
func (t *Table) Set(path string, r Record) error {
	if old, err := t.Get(path); err != nil || old == r {
		return err
	}
	return t.update(func() error {
		if err := t.makeRoom(path); err != nil && r != (Record{}) {
			return err
		}
		return t.append(change{Op: opSet, Path: path, Record: r})
	})
}

// Remove forgets path and everything below it.
func (t *Table) Remove(path string) error {
	if known, err := t.knows(path); err != nil || !known {
		return err
	}
	return t.update(func() error { return t.append(change{Op: opRemove, Path: path}) })
}

// Move calls rename and, if that succeeds, moves the records at and below from
// in the same way. The intent is written first, so that after a crash the
// records are found where the files are.
func (t *Table) Move(from, to string, rename func() error) error {
	known, err := t.knows(from, to)
	if err != nil {
		return err
	}
	if !known || winname.Fold(from) == winname.Fold(to) {
		return rename()
	}
	return t.update(func() error {
		if err := t.makeRoom(to); err != nil {
			return err
		}
		if err := t.append(change{Op: opMove, Path: from, To: to}); err != nil {
			return err
		}
		// If the outcome cannot be written now, the next update works it out.
		err := rename()
		_ = t.settle(err == nil)
		return err
	})
}

// Sync makes the changes so far survive a loss of power.
func (t *Table) Sync() error {
	t.mu.Lock()
	unsynced := t.unsynced
	t.mu.Unlock()
	if !unsynced {
		return nil
	}
	return t.update(func() error {
		err := t.journal.file.Sync()
		t.unsynced = err != nil
		return err
	})
}

func (t *Table) knows(paths ...string) (known bool, err error) {
	for _, path := range paths {
		if err := t.view(path, func(*node) { known = true }); err != nil {
			return false, err
		}
	}
	return known, nil
}

// view shows look the node at path, if there is one.
func (t *Table) view(path string, look func(*node)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tree.moving != nil || t.journal.changed() {
		if err := t.withJournal(func() error { return nil }); err != nil {
			return err
		}
	}
	if n := t.tree.find(path); n != nil {
		look(n)
	}
	return nil
}

// update runs do with the journal locked, open and read to its end.
func (t *Table) update(do func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.withJournal(do)
}
