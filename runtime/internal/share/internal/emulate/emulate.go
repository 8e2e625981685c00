// Package emulate gives a Windows directory what Linux programs expect of one:
// any name, Unix permissions, symbolic links, FIFOs and sockets.
//
// Names are respelled by package winname, and modes kept by package modes. A
// link is a regular file that holds its target, which is also how Git for
// Windows checks one out. Nothing here depends on the system, so all of it runs
// on Linux too.
package emulate

import (
	"errors"
	"strings"
	"time"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/modes"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/winname"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// emulated takes the guest's spelling of paths in its exported methods, and
// the host's in the others.
type emulated struct {
	host  hostfs.FS
	dir   string
	table *modes.Table
}

// Over returns host, the tree at dir, with the emulation on top. The table of
// modes is kept in stateDir.
func Over(host hostfs.FS, dir, stateDir string) (hostfs.FS, error) {
	table, err := modes.Open(stateDir, dir, func(path string) bool {
		_, err := host.Stat(path)
		return hostfs.Errno(err) != wire.ENOENT && hostfs.Errno(err) != wire.ENOTDIR
	})
	if err != nil {
		return nil, err
	}
	return &emulated{host, dir, table}, nil
}

// respell turns paths into the host's spelling, in place.
func respell(paths ...*string) error {
	for _, path := range paths {
		if *path == "." {
			continue
		}
		names := strings.Split(*path, "/")
		for i, name := range names {
			var ok bool
			if names[i], ok = winname.ToHost(name); !ok {
				return wire.EILSEQ
			}
		}
		*path = strings.Join(names, "/")
	}
	return nil
}

func (e *emulated) Space() (wire.Space, error) { return e.host.Space() }

func (e *emulated) Close() error { return errors.Join(e.table.Sync(), e.host.Close()) }

func (e *emulated) Stat(path string) (wire.Attr, error) {
	if err := respell(&path); err != nil {
		return wire.Attr{}, err
	}
	a, _, err := e.stat(path)
	return a, err
}

func (e *emulated) Chtimes(path string, atime, mtime *time.Time) error {
	if err := respell(&path); err != nil {
		return err
	}
	return e.host.Chtimes(path, atime, mtime)
}

func (e *emulated) Chmod(path string, perm wire.Mode) error {
	if err := respell(&path); err != nil {
		return err
	}
	a, r, err := e.stat(path)
	if err != nil {
		return err
	}
	if a.Mode.Type() == wire.Link {
		return wire.EOPNOTSUPP
	}
	if a.Mode.Type() == wire.Regular && perm&^a.Mode&ownerWrite != 0 {
		if err := e.host.Chmod(path, defaultFile.Perm()); err != nil { // clears the read-only attribute
			return err
		}
	}
	r.Mode = a.Mode.Type() | perm&keptBits
	return e.remember(path, r)
}

func (e *emulated) Open(path string, access hostfs.Access) (hostfs.File, error) {
	if err := respell(&path); err != nil {
		return nil, err
	}
	a, _, err := e.stat(path)
	if err == nil {
		err = hostfs.RequireRegular(a.Mode)
	}
	if err != nil {
		return nil, err
	}
	f, err := e.host.Open(path, access)
	if err != nil {
		return nil, err
	}
	return e.newFile(f, a.Mode), nil
}

func (e *emulated) Create(path string, perm wire.Mode) (hostfs.File, error) {
	mode := wire.Regular | perm&keptBits
	f, err := e.create(path, modes.Record{Mode: mode}, "")
	if err != nil {
		return nil, err
	}
	return e.newFile(f, mode), nil
}

func (e *emulated) Make(path string, mode wire.Mode) error {
	mode = mode.Type() | mode&keptBits
	if mode.Type() == wire.FIFO || mode.Type() == wire.Socket {
		return e.makeStandIn(path, mode, "")
	}
	if err := respell(&path); err != nil {
		return err
	}
	if err := e.host.Make(path, mode.Type()|defaultDir.Perm()); err != nil {
		return err
	}
	return e.adopt(path, modes.Record{Mode: mode})
}

func (e *emulated) Symlink(path, target string) error {
	return e.makeStandIn(path, wire.Link|0o777, target)
}

func (e *emulated) Readlink(path string) (string, error) {
	if err := respell(&path); err != nil {
		return "", err
	}
	r, err := e.table.Get(path)
	if err != nil {
		return "", err
	}
	if r.Mode.Type() == wire.Link {
		if target, ok := e.standsIn(path, r); ok {
			return target, nil
		}
	}
	return e.hostLink(path)
}

func (e *emulated) Link(from, to string) error {
	if err := respell(&from, &to); err != nil {
		return err
	}
	_, r, err := e.stat(from)
	if err == nil {
		err = e.host.Link(from, to)
	}
	if err != nil {
		return err
	}
	return e.adopt(to, r)
}

func (e *emulated) Rename(from, to string) error {
	if err := respell(&from, &to); err != nil {
		return err
	}
	if mayBeProgram(from) != mayBeProgram(to) {
		// The default mode goes by the name, so pin the one that the file has.
		a, r, err := e.stat(from)
		if err == nil && a.Mode.Type() == wire.Regular {
			err = e.table.Set(from, r)
		}
		if err != nil {
			return err
		}
	}
	return e.table.Move(from, to, func() error { return e.host.Rename(from, to) })
}

func (e *emulated) Remove(path string, isDir bool) error {
	if err := respell(&path); err != nil {
		return err
	}
	if err := e.host.Remove(path, isDir); err != nil {
		return err
	}
	_ = e.table.Remove(path) // deleting must work on a full disk, and a stale record is harmless
	return nil
}
