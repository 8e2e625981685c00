package releases

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
)

const mib = 1 << 20

var everything = Want{Image: Base, Kernel: true, Initrd: true}

// A world is a publisher, its server, and a user's empty cache.
type world struct {
	*testing.T
	*releasetest.Publisher
	cache  *Cache
	server *releasetest.Server
	source Source
	// dir and files are the release that is being served, and what it was made of.
	dir   string
	files releasetest.Files
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, Publisher: releasetest.NewPublisher(t), cache: Open(filepath.Join(t.TempDir(), "releases"))}
	w.server = releasetest.Serve(t, "")
	w.source = Source{w.server.URL, w.Key}
	w.release(1)
	return w
}

// release serves version n. Only the initrd and the start of the images depend on n.
func (w *world) release(n byte) {
	base := slices.Concat([]byte{n}, releasetest.Noise(0, 3*mib))
	w.files = releasetest.Files{
		"base.vhdx": base, "base-gui.vhdx": slices.Concat(base, releasetest.Noise(100, mib)),
		"initrd.img": releasetest.Noise(n, 1000), "kernel": []byte("kernel"), "modules.img": []byte("modules"),
	}
	w.dir = w.Publish(w, fmt.Sprint("v", n), w.files)
	w.server.Reset(w.dir, releasetest.Fault{})
}

// ensure gets the wanted files, and checks that they are the ones being served.
func (w *world) ensure(want Want) Set {
	w.Helper()
	set, err := w.cache.Ensure(w.Context(), w.source, want)
	if err != nil {
		w.Fatal(err)
	}
	var names []string
	for _, f := range []File{set.Initrd, set.Kernel, set.Modules, set.Image} {
		if f != (File{}) {
			w.holds(f, w.files[f.Name])
			names = append(names, f.Name)
		}
	}
	if !slices.Equal(names, want.names()) {
		w.Fatalf("got %q for %+v", names, want)
	}
	return set
}

func (w *world) holds(f File, want []byte) {
	w.Helper()
	if got, err := os.ReadFile(f.Path); err != nil || !bytes.Equal(got, want) || f.File != releasetest.Describe(f.Name, want) {
		w.Fatalf("%+v does not have the published bytes (%v)", f, err)
	}
}

func (w *world) pull(opts PullOptions) Pulled {
	w.Helper()
	pulled, err := w.cache.Pull(w.Context(), opts)
	if err != nil {
		w.Fatal(err)
	}
	return pulled
}

func (w *world) fails(err error, text, remedy string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || !strings.Contains(hint.Of(err), remedy) {
		w.Fatalf("got %v (hint: %s), want %q and %q", err, hint.Of(err), text, remedy)
	}
}

func TestOnlyWhatIsWantedIsFetchedAndOnlyOnce(t *testing.T) {
	w := newWorld(t)
	if _, err := w.cache.Lookup(w.source, everything); !errors.Is(err, ErrNotCached) {
		t.Errorf("an empty cache: %v", err)
	}
	if _, err := os.Stat(w.cache.dir); err == nil || w.server.Requests("") != 0 {
		t.Error("Lookup did more than look")
	}
	w.ensure(Want{Initrd: true})
	if n := w.server.Requests("base.vhdx.zst") + w.server.Requests("kernel"); n != 0 {
		t.Errorf("%d requests for files that were not wanted", n)
	}
	w.ensure(Want{Image: Desktop, Initrd: true})
	if w.server.Requests("base.vhdx.zst") != 0 || w.server.Requests("initrd.img") != 1 {
		t.Error("the desktop took more than itself")
	}
	w.server.Reset(w.dir, releasetest.Fault{})
	first := w.ensure(everything)
	if sent := w.server.Sent(); sent > mib/2 {
		t.Errorf("the base took %d bytes, though the desktop has most of it", sent)
	}
	w.server.Reset(w.dir, releasetest.Fault{})
	if again := w.ensure(everything); again != first || w.server.Requests("") != 0 {
		t.Errorf("a full cache gave %+v after %d requests", again, w.server.Requests(""))
	}
	_, err := w.cache.Ensure(t.Context(), w.source, Want{Image: "tools"})
	w.fails(err, "it has no tools.vhdx", "its images are base-gui, base")
}

func TestBootsAtOnceShareADownload(t *testing.T) {
	w := newWorld(t)
	var boots errgroup.Group
	for range 4 {
		boots.Go(func() error {
			_, err := Open(w.cache.dir).Ensure(t.Context(), w.source, everything)
			return err
		})
	}
	if err := boots.Wait(); err != nil || w.server.Requests("base.vhdx.zst") != 1 || w.server.Requests("SHA256SUMS") != 1 {
		t.Errorf("%d requests: %v", w.server.Requests(""), err)
	}
}

func TestAnInterruptedFetchResumes(t *testing.T) {
	testenv.Heavy(t)
	for _, ignoreRange := range []bool{false, true} {
		w := newWorld(t)
		ctx, interrupt := context.WithCancel(t.Context())
		image := w.cache.staged(w.cache.file(releasetest.Describe("base.vhdx", w.files["base.vhdx"])))
		w.server.Reset(w.dir, releasetest.Fault{After: 2 * mib, Then: func() { releasetest.AwaitSize(t, image, 3*mib/2); interrupt() }})
		if _, err := w.cache.Ensure(ctx, w.source, everything); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if _, err := w.cache.Lookup(w.source, Want{Initrd: true}); !errors.Is(err, ErrNotCached) {
			t.Errorf("part of the release is in use: %v", err)
		}
		w.server.Reset(w.dir, releasetest.Fault{IgnoreRange: ignoreRange})
		w.ensure(everything)
		if w.server.Requests("initrd.img") != 0 || !ignoreRange && w.server.Sent() > 7*mib/4 {
			t.Errorf("resuming took %d bytes", w.server.Sent())
		}
	}
}

func TestSpaceIsCheckedFirst(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	if free, err := freeSpace(t.TempDir()); err != nil || free < headroom {
		t.Fatalf("%d bytes are free: %v", free, err)
	}
	w.cache.free = func(string) (int64, error) { return headroom + 3*mib, nil }
	_, err := w.cache.Ensure(t.Context(), w.source, Want{Image: Desktop, Initrd: true})
	w.fails(err, "it needs 36 MiB in "+w.cache.dir+", and 35 MiB is free", "prune")
	if n := w.server.Requests("initrd.img"); n != 0 {
		t.Error("the download began")
	}
}

func TestAnUpdateLeavesOldFilesAlone(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	old, oldFiles := w.ensure(Want{Image: Desktop, Initrd: true}), w.files
	running, err := os.Open(old.Image.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()

	w.release(2)
	if set, err := w.cache.Ensure(t.Context(), w.source, Want{Image: Desktop}); err != nil || set.Image != old.Image {
		t.Errorf("a boot did not keep to the cached release: %+v, %v", set, err)
	}
	if pulled := w.pull(PullOptions{Source: w.source}); !pulled.Changed || pulled.Version != "v2" || pulled.Downloaded > mib/2 || pulled.Reused < 3*mib {
		t.Errorf("got %+v", pulled)
	}
	w.holds(old.Image, oldFiles["base-gui.vhdx"])
	w.server.Reset(w.dir, releasetest.Fault{})
	if w.ensure(Want{Image: Desktop, Kernel: true, Initrd: true}); w.server.Requests("") != 0 {
		t.Error("the pull did not update the image that was in use")
	}
	if pulled := w.pull(PullOptions{Source: w.source}); pulled.Changed || pulled.Downloaded != 0 {
		t.Errorf("a second pull: %+v", pulled)
	}
}

func TestAnOlderReleaseNeedsConsent(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	w.release(10)
	w.ensure(everything)
	if _, err := w.cache.Prune(t.Context(), nil, true); err != nil {
		t.Fatal(err)
	}
	w.release(9)
	_, err := w.cache.Ensure(t.Context(), w.source, everything)
	w.fails(err, "older than the cached release v10", "--allow-older")
	_, err = w.cache.Pull(t.Context(), PullOptions{Source: Source{w.dir, w.Key}})
	w.fails(err, "older than the cached release v10", "--allow-older")

	other := releasetest.NewPublisher(t)
	w.pull(PullOptions{Source: Source{other.Publish(t, "v0", w.files), other.Key}})
	w.pull(PullOptions{Source: w.source, AllowOlder: true})
	if set := w.ensure(everything); set.Version != "v9" {
		t.Errorf("got %s", set.Version)
	}
}
