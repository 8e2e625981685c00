package share

import (
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A strictFS refuses, as Windows does, to rename or delete while files are open.
type strictFS struct {
	hostfs.FS
	open atomic.Int32
}

type countedFile struct {
	hostfs.File
	fs *strictFS
}

func (f countedFile) Close() error {
	f.fs.open.Add(-1)
	return f.File.Close()
}

func (s *strictFS) Open(path string, access hostfs.Access) (hostfs.File, error) {
	f, err := s.FS.Open(path, access)
	if err != nil {
		return nil, err
	}
	s.open.Add(1)
	return countedFile{f, s}, nil
}

func (s *strictFS) Rename(from, to string) error {
	if s.open.Load() > 0 {
		return hostfs.ErrInUse
	}
	return s.FS.Rename(from, to)
}

func (s *strictFS) Remove(path string, isDir bool) error {
	if s.open.Load() > 0 {
		return hostfs.ErrInUse
	}
	return s.FS.Remove(path, isDir)
}

func TestFilesInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &strictFS{}
		f := newWrappedFixture(t, func(fs hostfs.FS) hostfs.FS {
			host.FS = fs
			return host
		})
		f.hostWrite("dir/sub/log", "one")
		f.hostWrite("dir/sub/other", "")
		log, dir := f.open(f.walk("dir/sub/log"), wire.OpenReadWrite), f.open(f.walk("dir/sub"), readOnly)
		first := f.readdir(dir, 2, 30)[0]

		// The guest's own open files do not stand in its way.
		f.ok(wire.Trenameat, top, "dir", top, "moved")
		f.write(log, 3, " two")
		equal(t, "content", f.hostRead("moved/sub/log"), "one two")
		rest := f.readdir(dir, first.next, 1000)
		equal(t, "the listing goes on", len(rest) == 1 && rest[0].name != first.name, true)

		// A program on the host does, and the guest's files stay usable.
		host.open.Add(1)
		f.fails(wire.EBUSY, wire.Trenameat, top, "moved", top, "again")
		equal(t, "content after a refusal", f.read(log), "one two")

		// A file that could not be found again is never given up.
		host.open.Add(-1)
		must(t, os.Rename(f.host("moved/sub/log"), f.host("rotated")))
		f.hostWrite("moved/sub/log", "another")
		f.fails(wire.EBUSY, wire.Trenameat, top, "moved", top, "again")
		equal(t, "content after rotation", f.read(log), "one two")
		f.ok(wire.Tclunk, log)

		// A virus scanner is waited for.
		host.open.Add(1)
		time.AfterFunc(300*time.Millisecond, func() { host.open.Add(-1) })
		f.ok(wire.Tunlinkat, top, "rotated", uint32(0))
	})
}
