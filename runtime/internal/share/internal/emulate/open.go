package emulate

import (
	"errors"
	"sync/atomic"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/modes"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/winname"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A file carries its own mode, for when it has no name to be found under.
type file struct {
	hostfs.File
	table *modes.Table
	mode  atomic.Uint32
}

func (e *emulated) newFile(f hostfs.File, mode wire.Mode) *file {
	opened := &file{File: f, table: e.table}
	opened.mode.Store(uint32(mode))
	return opened
}

func (f *file) Stat() (wire.Attr, error) {
	a, err := f.File.Stat()
	a.Mode = wire.Mode(f.mode.Load())
	return a, err
}

func (f *file) Chmod(perm wire.Mode) error {
	f.mode.Store(uint32(wire.Regular | perm&keptBits))
	return nil
}

func (f *file) Sync() error { return errors.Join(f.File.Sync(), f.table.Sync()) }

type dir struct {
	hostfs.Dir
	table *modes.Table
	// hasStandIns makes the type of regular files unknown, so that a program
	// that cares asks for it.
	hasStandIns bool
}

func (e *emulated) OpenDir(path string) (hostfs.Dir, error) {
	if err := respell(&path); err != nil {
		return nil, err
	}
	hasStandIns, err := e.table.HasStandIns(path)
	if err != nil {
		return nil, err
	}
	d, err := e.host.OpenDir(path)
	if err != nil {
		return nil, err
	}
	return dir{d, e.table, hasStandIns}, nil
}

func (d dir) Next() ([]wire.Entry, error) {
	entries, err := d.Dir.Next()
	shown := entries[:0]
	for _, entry := range entries {
		if d.hasStandIns && entry.Qid.Type == wire.Regular {
			entry.Qid.Type = 0
		}
		if name, ok := winname.ToGuest(entry.Name); ok {
			shown = append(shown, wire.Entry{Qid: entry.Qid, Name: name})
		}
	}
	return shown, err
}

func (d dir) Sync() error { return errors.Join(d.Dir.Sync(), d.table.Sync()) }
