package share

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// snapshot describes everything at and below dir, apart from what is in skip.
func snapshot(t testing.TB, dir string, skip ...string) string {
	t.Helper()
	var b strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		for _, skipped := range skip {
			if path == skipped {
				return fs.SkipDir
			}
		}
		if err != nil {
			return err
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		content, _ := os.ReadFile(path)
		fmt.Fprintln(&b, path, info.Mode(), info.ModTime(), string(content))
		return nil
	}))
	return b.String()
}

// surroundings is a snapshot of what lies around the share.
func (f *fixture) surroundings() string {
	return snapshot(f.t, filepath.Dir(f.dir), f.dir, f.state)
}

// tryEverything sends every request that takes a name, for one in dir, and
// tries to read and change whatever that name turns out to be.
func (f *fixture) tryEverything(dir wire.Fid, name string) {
	f.t.Helper()
	if f.try(wire.Twalk, dir, f.newFid(), uint16(1), name).errno == 0 {
		f.tryOn(f.lastFid)
	}
	for _, flags := range []wire.OpenFlags{wire.OpenReadWrite, wire.OpenReadWrite | wire.OpenTruncate} {
		fid := f.clone(dir)
		f.try(wire.Tlcreate, fid, name, flags, uint32(0o777), noGroup)
		f.tryOn(fid)
	}
	f.try(wire.Trenameat, dir, name, top, "stolen")
	f.try(wire.Tunlinkat, dir, name, uint32(0))
	f.try(wire.Tmkdir, dir, name, uint32(0o777), noGroup)
	f.try(wire.Tunlinkat, dir, name, uint32(0x200))
	f.try(wire.Tsymlink, dir, name, "target", noGroup)
	f.try(wire.Tunlinkat, dir, name, uint32(0))
	f.try(wire.Tmknod, dir, name, wire.FIFO|0o666, uint64(0), noGroup)
	f.try(wire.Tunlinkat, dir, name, uint32(0))
	f.hostWrite("bait", "bait")
	f.try(wire.Tlink, dir, f.walk("bait"), name)
	f.try(wire.Trenameat, top, "bait", dir, name)
}

func (f *fixture) tryOn(fid wire.Fid) {
	f.t.Helper()
	for _, flags := range []wire.OpenFlags{readOnly, wire.OpenReadWrite | wire.OpenCreate} {
		opened := f.clone(fid)
		f.try(wire.Tlopen, opened, flags)
		for _, fid := range []wire.Fid{fid, opened} {
			for _, kind := range []wire.Type{wire.Tread, wire.Treaddir} {
				if body := f.try(kind, fid, uint64(0), uint32(4096)).body; strings.Contains(string(body), classified) {
					f.t.Errorf("the guest read %q", body)
				}
			}
			f.try(wire.Twrite, fid, uint64(0), uint32(1), byte('x'))
		}
		f.ok(wire.Tclunk, opened)
	}
	for _, change := range []setattr{chmod(0o777), resize(1), touch(1)} {
		f.try(wire.Tsetattr, fid, change)
	}
	f.try(wire.Tlink, top, fid, fmt.Sprint("linked", fid))
	f.try(wire.Trename, fid, top, fmt.Sprint("renamed", fid))
	f.try(wire.Tremove, fid)
}

func TestNoNameLeavesTheShare(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		before, secret := f.surroundings(), filepath.Join(f.outside, "secret")
		for _, name := range []string{
			"", ".", "..", "../outside/secret", `..\outside\secret`, ".. ", "...", "..\x00", "\uf02e\uf02e", ".\uf02e",
			secret, filepath.ToSlash(secret), `\\?\` + secret, `\??\` + secret, filepath.VolumeName(secret) + "secret",
			"..\uf02foutside\uf02fsecret", "..\uf05coutside\uf05csecret",
			":stream", "bait:stream", "bait::$DATA", "NUL", "nul.txt", "nul ", "\xff",
		} {
			f.tryEverything(top, name)
		}
		equal(t, "surroundings", f.surroundings(), before)
		equal(t, "above the top", f.stat(f.walk("../..")).ID, f.stat(top).ID)
	})
}

func TestNoLinkOfTheGuestsLeavesTheShare(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		before := f.surroundings()
		for i, target := range []string{f.outside, "../outside", "../outside/secret", "../outside/new"} {
			link := fmt.Sprint("link", i)
			f.ok(wire.Tsymlink, top, link, target, noGroup)
			f.tryEverything(f.walk(link), "secret")
			f.tryEverything(top, link)

			// Fids that were walked to while it was still a directory.
			swapped := fmt.Sprint("swapped", i)
			f.hostWrite(swapped+"/secret", "harmless")
			dir, file := f.walk(swapped), f.walk(swapped+"/secret")
			must(t, os.RemoveAll(f.host(swapped)))
			f.ok(wire.Tsymlink, top, swapped, target, noGroup)
			f.tryOn(file)
			f.tryEverything(dir, "secret")
			f.tryEverything(dir, "new")
			f.tryOn(dir)
		}
		equal(t, "surroundings", f.surroundings(), before)
	})
}

func TestDevicesAndXattrsAreRefused(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		const character, block, xattrwalk, xattrcreate = 0o020666, 0o060666, 30, 32
		f.fails(wire.EPERM, wire.Tmknod, top, "null", uint32(character), uint32(1), uint32(3), noGroup)
		f.fails(wire.EPERM, wire.Tmknod, top, "disk", uint32(block), uint32(0), uint32(0), noGroup)
		f.fails(wire.EOPNOTSUPP, xattrwalk, top, f.newFid(), "")
		f.fails(wire.EOPNOTSUPP, xattrcreate, f.clone(top), "security.capability", uint64(20), uint32(0))
		equal(t, "entries", len(f.list(".")), 0)
	})
}

func TestReadOnlyIsEnforcedByTheServer(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		f.hostWrite("dir/file", "data")
		f.hostWrite("gone", "")
		f.reopen(t, true)
		dir, file, gone := f.walk("dir"), f.walk("dir/file"), f.walk("gone")
		must(t, os.Remove(f.host("gone")))
		before := snapshot(t, f.dir)

		for _, flags := range []wire.OpenFlags{wire.OpenWriteOnly, wire.OpenReadWrite, 3, wire.OpenTruncate} {
			f.fails(wire.EROFS, wire.Tlopen, f.clone(file), flags)
		}
		f.fails(wire.ENOENT, wire.Tlopen, gone, wire.OpenCreate)
		f.fails(wire.EBADF, wire.Twrite, f.open(file, readOnly), uint64(0), uint32(1), byte('x'))
		f.fails(wire.EROFS, wire.Tlcreate, f.clone(dir), "new", readOnly, uint32(0o644), noGroup)
		f.fails(wire.EROFS, wire.Tmkdir, dir, "new", uint32(0o755), noGroup)
		f.fails(wire.EROFS, wire.Tmknod, dir, "new", wire.FIFO, uint64(0), noGroup)
		f.fails(wire.EROFS, wire.Tsymlink, dir, "new", "file", noGroup)
		f.fails(wire.EROFS, wire.Tlink, dir, file, "new")
		f.fails(wire.EROFS, wire.Tsetattr, file, resize(0))
		f.fails(wire.EROFS, wire.Trename, file, dir, "new")
		f.fails(wire.EROFS, wire.Trenameat, dir, "file", dir, "new")
		f.fails(wire.EROFS, wire.Tunlinkat, dir, "file", uint32(0))
		equal(t, "content", f.readFile(file), "data")
		f.fails(wire.EROFS, wire.Tremove, file)
		f.fails(wire.EBADF, wire.Tclunk, file)
		equal(t, "share", snapshot(t, f.dir), before)
	})
}
