package share

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func TestAttributes(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		f.create(top, "run", 0o777, "12345")
		fid := f.walk("run")
		s := f.stat(fid)
		equal(t, "mode, whatever the host's umask", s.Mode, wire.Regular|0o777)
		equal(t, "owner", [2]uint32{s.UID, s.GID}, [2]uint32{1000, 1000})
		equal(t, "size", s.Size, 5)

		f.ok(wire.Tsetattr, fid, setattr{Valid: 0x6, UID: 0, GID: 42})
		equal(t, "after chown", f.stat(fid), s)
		f.ok(wire.Tsetattr, fid, chmod(0o6750))
		f.wantMode("run", wire.Regular|0o750)
		f.ok(wire.Tsetattr, fid, resize(2))
		equal(t, "content", f.hostRead("run"), "12")

		for _, seconds := range []uint64{0, 1e9, 5e9} {
			f.ok(wire.Tsetattr, fid, touch(seconds))
			equal(t, "mtime", f.stat(fid).Mtime, [2]uint64{seconds, 500})
		}
		f.ok(wire.Tsetattr, fid, setattr{Valid: 0x20})
		equal(t, "mtime is now", time.Since(time.Unix(int64(f.stat(fid).Mtime[0]), 0)).Abs() < time.Hour, true)

		f.ok(wire.Tmkdir, top, "tmp", wire.Mode(0o1777), noGroup)
		f.wantMode("tmp", wire.Directory|0o1777)
	})
}

func TestLinksAndSpecialFiles(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		f.create(top, "file", 0o700, "data")
		f.ok(wire.Tlink, top, f.walk("file"), "hard")
		f.wantMode("hard", wire.Regular|0o700)
		equal(t, "id of a hard link", f.stat(f.walk("hard")).ID, f.stat(f.walk("file")).ID)
		equal(t, "links", f.stat(f.walk("hard")).Links, 2)

		const target = `../a\b:c/é`
		f.ok(wire.Tsymlink, top, "soft", target, noGroup)
		f.ok(wire.Tlink, top, f.walk("soft"), "soft2")
		f.ok(wire.Tsetattr, f.walk("soft"), touch(1e9))
		for _, name := range []string{"soft", "soft2"} {
			s := f.stat(f.walk(name))
			equal(t, "target", f.readlink(name), target)
			equal(t, "mode", s.Mode, wire.Link|0o777)
			equal(t, "size", s.Size, uint64(len(target)))
			equal(t, "mtime", s.Mtime[0], 1e9)
		}
		f.fails(wire.ELOOP, wire.Tlopen, f.walk("soft"), readOnly)
		f.fails(wire.EOPNOTSUPP, wire.Tsetattr, f.walk("soft"), chmod(0o600))

		for name, mode := range map[string]wire.Mode{"fifo": wire.FIFO | 0o640, "socket": wire.Socket | 0o755, "plain": wire.Regular | 0o600} {
			f.ok(wire.Tmknod, top, name, mode, uint64(0), noGroup)
			f.wantMode(name, mode)
		}
		f.fails(wire.ENXIO, wire.Tlopen, f.walk("fifo"), readOnly)
		f.fails(wire.ENXIO, wire.Tsetattr, f.walk("fifo"), resize(0))

		for name, e := range f.list(".") {
			s := f.stat(f.walk(name))
			equal(t, "listed id of "+name, e.id, s.ID)
			if e.kind != 0 && e.kind != uint8(s.Mode>>12) {
				t.Errorf("%s is listed as type %d and has mode %o", name, e.kind, s.Mode)
			}
		}
	})
}

func TestErrorsAreThoseOfUnix(t *testing.T) {
	eachHost(t, func(_ *testing.T, f *fixture) {
		f.hostWrite("full/file", "")
		f.hostWrite("file", "")
		f.mkdir(top, "empty")
		const rmdir, unlink = uint32(0x200), uint32(0)
		f.missing("nothing")
		f.fails(wire.ENOTDIR, wire.Twalk, f.walk("file"), f.newFid(), uint16(1), "x")
		f.fails(wire.ENAMETOOLONG, wire.Twalk, top, f.newFid(), uint16(1), strings.Repeat("x", 256))
		f.fails(wire.EEXIST, wire.Tmkdir, top, "file", uint32(0o755), noGroup)
		f.fails(wire.EEXIST, wire.Tsymlink, top, "file", "x", noGroup)
		f.fails(wire.EEXIST, wire.Tlcreate, f.clone(top), "file", wire.OpenExclusive, uint32(0o644), noGroup)
		f.fails(wire.EISDIR, wire.Tlopen, f.walk("full"), wire.OpenReadWrite)
		f.fails(wire.EISDIR, wire.Tunlinkat, top, "empty", unlink)
		f.fails(wire.ENOTDIR, wire.Tunlinkat, top, "file", rmdir)
		f.fails(wire.ENOTEMPTY, wire.Tunlinkat, top, "full", rmdir)
		f.fails(wire.ENOENT, wire.Tunlinkat, top, "nothing", unlink)
		f.fails(wire.ENOENT, wire.Trenameat, top, "nothing", top, "nothing")
		f.fails(wire.EISDIR, wire.Trenameat, top, "file", top, "empty")
		f.fails(wire.ENOTDIR, wire.Trenameat, top, "empty", top, "file")
		f.fails(wire.ENOTEMPTY, wire.Trenameat, top, "empty", top, "full")
		f.fails(wire.EINVAL, wire.Trenameat, top, "full", f.walk("full"), "inside")
		f.fails(wire.EBADF, wire.Twrite, f.open(f.walk("file"), readOnly), uint64(0), uint32(1), byte('x'))
		f.fails(wire.EBADF, wire.Tread, f.open(f.walk("file"), wire.OpenWriteOnly), uint64(0), uint32(1))
		f.fails(wire.EBADF, wire.Tread, f.walk("file"), uint64(0), uint32(1))
		f.fails(wire.EBADF, wire.Twalk, top, f.walk("file"), uint16(0))
		f.fails(wire.EBUSY, wire.Tremove, f.clone(top))

		f.ok(wire.Trenameat, top, "full", top, "empty")
		f.walk("empty/file")
	})
}

func TestFidsFollowRenames(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		f.hostWrite("a/b/file", "data")
		name := f.walk("a/b/file")
		opened, id := f.open(name, wire.OpenReadWrite), f.stat(name).ID
		f.ok(wire.Trenameat, top, "a", f.mkdir(top, "c"), "d")
		f.hostWrite("a/b/file", "impostor")
		f.ok(wire.Trename, name, f.walk("c/d"), "moved")

		f.write(opened, 4, "!")
		equal(t, "by the old fid", f.readFile(name), "data!")
		equal(t, "on the host", f.hostRead("c/d/moved"), "data!")
		equal(t, "id", f.stat(name).ID, id)
	})
}

func TestOpenFileOutlivesItsName(t *testing.T) {
	for way, lose := range map[string]func(*fixture){
		"unlinked": func(f *fixture) {
			f.ok(wire.Tunlinkat, top, "file", uint32(0))
			f.missing("file")
			f.create(top, "file", 0o644, "new")
		},
		"replaced": func(f *fixture) {
			f.create(top, "other", 0o644, "new")
			f.ok(wire.Trenameat, top, "other", top, "file")
		},
	} {
		t.Run(way, func(t *testing.T) {
			eachHost(t, func(t *testing.T, f *fixture) {
				f.create(top, "file", 0o600, "old data")
				name := f.walk("file")
				opened := f.open(name, wire.OpenReadWrite)
				lose(f)

				f.write(opened, 0, "OLD")
				equal(t, "reopened", f.readFile(opened), "OLD data")
				for i, fid := range []wire.Fid{name, opened} {
					f.ok(wire.Tsetattr, fid, resize(uint64(6-i)))
					f.ok(wire.Tsetattr, fid, chmod(wire.Mode(0o700+i)))
					f.ok(wire.Tsetattr, fid, touch(uint64(1e9+i)))
					s := f.stat(fid)
					equal(t, "size", s.Size, uint64(6-i))
					equal(t, "mode", s.Mode, wire.Regular|wire.Mode(0o700+i))
					equal(t, "mtime", s.Mtime[0], uint64(1e9+i))
				}
				f.ok(wire.Tclunk, opened)
				f.fails(wire.ENOENT, wire.Tgetattr, name, uint64(0))
				equal(t, "the new file", f.hostRead("file"), "new")
				f.wantMode("file", wire.Regular|0o644)
				equal(t, "entries", len(f.list(".")), 1)
			})
		})
	}
}

func TestHostEditsShowAtTheNextOpen(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		f.hostWrite("file", "first")
		name := f.walk("file")
		held := f.open(name, readOnly)
		for _, content := range []string{"grown a good deal", "tiny"} {
			f.hostWrite("file", content)
			equal(t, "content", f.readFile(name), content)
			equal(t, "size", f.stat(name).Size, uint64(len(content)))
		}
		must(t, os.Rename(f.host("file"), f.host("backup")))
		equal(t, "size without a name", f.stat(name).Size, 4)
		f.fails(wire.ENOENT, wire.Tlopen, f.clone(name), readOnly)
		f.write(f.open(name, wire.OpenWriteOnly|wire.OpenCreate), 0, "replaced")
		equal(t, "new content", f.readFile(name), "replaced")
		equal(t, "old content", f.read(held), "tiny")
		equal(t, "old size", f.stat(held).Size, 4)
	})
}

func TestListingWhileDeleting(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		const files = 500
		for i := range files {
			f.hostWrite(fmt.Sprint("файл-", i), "")
		}
		dir := f.open(top, readOnly)
		f.fails(wire.EINVAL, wire.Treaddir, dir, uint64(0), uint32(10))
		all := f.readdir(dir, 0, wire.MaxMessage)
		equal(t, "entries", len(all), files+2)
		equal(t, "dots", all[0].name+" "+all[1].name, ". ..")
		equal(t, "after seeking back", f.readdir(dir, all[99].next, 100)[0], all[100])
		equal(t, "after seeking on", f.readdir(dir, all[399].next, 100)[0], all[400])

		for batch := f.readdir(dir, 2, 1000); len(batch) > 0; batch = f.readdir(dir, batch[len(batch)-1].next, 1000) {
			for _, e := range batch {
				f.ok(wire.Tunlinkat, top, e.name, uint32(0))
			}
		}
		equal(t, "entries left", len(f.readdir(dir, 0, 1000)), 2)
		f.ok(wire.Tfsync, dir, uint32(0))
	})
}

func TestLocksAreLeftToTheGuest(t *testing.T) {
	f := newFixture(t, false)
	f.hostWrite("db", "")
	fid := f.open(f.walk("db"), wire.OpenReadWrite)
	const writeLock, unlocked = byte(1), byte(2)
	equal(t, "lock", string(f.ok(wire.Tlock, fid, writeLock, uint32(0), uint64(5), uint64(1), uint32(77), "guest")), "\x00")
	want := message(0, 0, unlocked, uint64(5), uint64(1), uint32(77), "guest")[wire.HeaderSize:]
	equal(t, "getlock", string(f.ok(wire.Tgetlock, fid, writeLock, uint64(5), uint64(1), uint32(77), "guest")), string(want))
}
