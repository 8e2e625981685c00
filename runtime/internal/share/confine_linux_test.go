package share

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func TestRacingSwapsLeadNowhere(t *testing.T) {
	f := newFixture(t, false)
	before := f.surroundings()
	f.hostWrite("dir/secret", "harmless")
	must(t, os.Symlink(f.outside, f.host("link")))
	dir := f.walk("dir")
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-stop:
				close(stopped)
				return
			default:
				_ = unix.Renameat2(unix.AT_FDCWD, f.host("dir"), unix.AT_FDCWD, f.host("link"), unix.RENAME_EXCHANGE)
			}
		}
	}()
	for range 30 {
		f.tryEverything(dir, "secret")
	}
	close(stop)
	<-stopped
	equal(t, "surroundings", f.surroundings(), before)
}

// inotify is the witness: it reports every open, but not a pin with O_PATH.
func TestSpecialFilesOfTheHostAreNeverOpened(t *testing.T) {
	f := newFixture(t, false)
	f.hostWrite("was a directory/file", "")
	dir, below := f.walk("was a directory"), f.walk("was a directory/file")
	must(t, os.RemoveAll(f.host("was a directory")))
	must(t, unix.Mkfifo(f.host("was a directory"), 0o666))
	must(t, unix.Mkfifo(f.host("fifo"), 0o666))
	specials := []string{"fifo"}
	if unix.Mknod(f.host("null"), unix.S_IFCHR|0o600, int(unix.Mkdev(1, 3))) == nil {
		specials = append(specials, "null")
		equal(t, "device number", f.stat(f.walk("null")).Device, 0)
		f.fails(wire.EPERM, wire.Tsetattr, f.walk("null"), chmod(0o666))
		f.fails(wire.EPERM, wire.Tlink, top, f.walk("null"), "kept")
	}
	watch, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(t, err)
	defer unix.Close(watch)
	for _, name := range specials {
		_, err := unix.InotifyAddWatch(watch, f.host(name), unix.IN_OPEN)
		must(t, err)
		f.fails(wire.ENXIO, wire.Tlopen, f.walk(name), readOnly)
		f.fails(wire.ENXIO, wire.Tlopen, f.walk(name), wire.OpenWriteOnly)
		f.fails(wire.ENXIO, wire.Tlcreate, f.clone(top), name, wire.OpenWriteOnly, uint32(0o644), noGroup)
		f.fails(wire.ENXIO, wire.Tsetattr, f.walk(name), resize(0))
	}
	f.fails(wire.ENOTDIR, wire.Tlopen, dir, readOnly)
	f.fails(wire.ENOTDIR, wire.Tlopen, below, readOnly)
	_, err = unix.Read(watch, make([]byte, 4096))
	equal(t, "reading the events", err, error(unix.EAGAIN))
}

func TestSetIDBitsNeverReachTheHost(t *testing.T) {
	f := newFixture(t, false)
	setID := func(name string) fs.FileMode {
		info, err := os.Lstat(f.host(name))
		must(t, err)
		return info.Mode() & (fs.ModeSetuid | fs.ModeSetgid)
	}
	f.create(top, "created", 0o6755, "")
	f.ok(wire.Tmkdir, top, "dir", uint32(0o6755), noGroup)
	f.ok(wire.Tmknod, top, "node", wire.Regular|0o6755, uint64(0), noGroup)
	for _, name := range []string{"created", "dir", "node"} {
		equal(t, "new "+name, setID(name), 0)
		f.ok(wire.Tsetattr, f.walk(name), chmod(0o6777))
		equal(t, "changed "+name, setID(name), 0)
	}

	f.hostWrite("program", "trusted")
	must(t, os.Chmod(f.host("program"), fs.ModeSetuid|0o755))
	f.fails(wire.EPERM, wire.Tlink, top, f.walk("program"), "kept")
	f.write(f.open(f.walk("program"), wire.OpenWriteOnly), 0, "hostile")
	equal(t, "overwritten program", setID("program"), 0)

	must(t, os.Chmod(f.host("dir"), fs.ModeSetgid|0o775))
	f.mkdir(f.walk("dir"), "inherits")
	equal(t, "a group's directory", setID("dir/inherits"), fs.ModeSetgid)
}

func TestClosingReleasesEveryDescriptor(t *testing.T) {
	f := newFixture(t, false)
	openInShare := func() (n int) {
		fds, _ := filepath.Glob("/proc/self/fd/*")
		for _, fd := range fds {
			if target, _ := os.Readlink(fd); filepath.IsAbs(target) && Contains(f.dir, target) {
				n++
			}
		}
		return n
	}
	for i := range 10 {
		f.hostWrite(fmt.Sprint(i, "/file"), "")
		f.open(f.walk(fmt.Sprint(i)), readOnly)
		f.open(f.walk(fmt.Sprint(i, "/file")), readOnly)
	}
	equal(t, "descriptors while serving", openInShare(), 21)
	must(t, f.server.Close())
	equal(t, "descriptors after Close", openInShare(), 0)
}

func TestOpenRefusesAPathThatHasBecomeALink(t *testing.T) {
	f := newDirectories(t)
	must(t, os.Remove(f.dir))
	must(t, os.Symlink(f.outside, f.dir))
	_, err := Open(Options{Dir: f.dir, StateDir: f.state})
	equal(t, "error", fmt.Sprint(err), fmt.Sprintf(`cannot share "%s": it now leads to "%s"`, f.dir, f.outside))
}

func TestResolveSeesThroughLinks(t *testing.T) {
	f := newDirectories(t)
	base := filepath.Dir(f.dir)
	must(t, os.Mkdir(filepath.Join(f.outside, "deep"), 0o755))
	for link, target := range map[string]string{"deep": "../outside/deep", "top": "/", "dangling": "../outside/not/yet", "loop": "loop"} {
		must(t, os.Symlink(target, f.host(link)))
	}
	t.Chdir(f.dir)
	got, err := Resolve("deep/..", f.state)
	must(t, err)
	equal(t, "the parent of a link's target", got, f.outside)

	wantRefusal(t, "top", f.state, "root of a filesystem")
	wantRefusal(t, "/proc/self", f.state, "kernel's controls")
	wantRefusal(t, f.outside, "dangling/store", "holds the store")
	equal(t, "through a link", Contains(f.outside, "deep/new"), true)
	equal(t, "out through a link", Contains(f.dir, "deep/new"), false)
	equal(t, "a loop", Contains(base, "loop/x"), true)
}
