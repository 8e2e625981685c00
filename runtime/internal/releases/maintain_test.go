package releases

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
)

// are returns a check that a call's entries have these names and states.
func (w *world) are(want string) func([]Entry, error) {
	return func(entries []Entry, err error) {
		w.Helper()
		var got []string
		for _, e := range entries {
			got = append(got, strings.TrimSpace(fmt.Sprint(e.Name, " ", e.State, " ", e.Version)))
		}
		if text := strings.Join(got, ", "); err != nil || text != want {
			w.Fatalf("got %q, want %q: %v", text, want, err)
		}
	}
}

func TestPrune(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	w.are("")(w.cache.List())
	old := w.ensure(Want{Image: Base, Initrd: true})
	w.release(2)
	current := w.ensure(everything)
	releasetest.Write(t, filepath.Join(w.cache.dir, "partial"), releasetest.Files{old.Image.SHA256 + "-left.vhdx": {1}})

	w.are("initrd.img superseded, left.vhdx partial")(w.cache.Prune(t.Context(), []string{old.Image.Path}, false))
	w.are("base.vhdx current v2, base.vhdx superseded, initrd.img current v2, kernel current v2, modules.img current v2")(w.cache.List())
	if _, err := w.cache.Prune(t.Context(), []string{current.Kernel.Path}, true); err != nil {
		t.Fatal(err)
	}
	if left := releasetest.Read(t, filepath.Join(w.cache.dir, "files")); len(left) != 1 {
		t.Errorf("%d files are left", len(left))
	}
	w.are("kernel current v2")(w.cache.List())
}

func TestDamageIsFoundAndMended(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	set := w.ensure(Want{Image: Base, Initrd: true})
	w.are("base.vhdx current v1, initrd.img current v1")(w.cache.Verify(t.Context()))
	releasetest.Flip(t, set.Image.Path)
	w.are("base.vhdx damaged v1, initrd.img current v1")(w.cache.Verify(t.Context()))
	out := t.TempDir()
	_, err := w.cache.Export(t.Context(), []File{set.Image}, out)
	if w.fails(err, "no longer has its digest", ""); len(releasetest.Read(t, out)) != 0 {
		t.Error("a damaged image was written out")
	}
	if pulled := w.pull(PullOptions{Source: w.source}); pulled.Downloaded > mib/2 {
		t.Errorf("mending one bit took %+v", pulled.Transfer)
	}
	w.holds(set.Image, w.files["base.vhdx"])

	// A boot notices a wrong size by itself, and so does a pull.
	truncate := func() {
		releasetest.Write(t, filepath.Dir(set.Image.Path), releasetest.Files{filepath.Base(set.Image.Path): {1}})
	}
	truncate()
	w.ensure(Want{Image: Base})
	truncate()
	w.pull(PullOptions{Source: w.source})
	w.holds(set.Image, w.files["base.vhdx"])
}

func TestExportRewritesOnlyWhatDiffers(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	set := w.ensure(Want{Image: Base, Initrd: true})
	out, past := releasetest.Dir(t, releasetest.Files{"base.vhdx": w.files["base.vhdx"], "initrd.img": []byte("older")}), time.Unix(1e9, 0)
	if err := os.Chtimes(filepath.Join(out, "base.vhdx"), past, past); err != nil {
		t.Fatal(err)
	}
	copies, err := w.cache.Export(t.Context(), []File{set.Image, set.Initrd}, out)
	if err != nil || len(copies) != 2 {
		t.Fatal(copies, err)
	}
	for _, f := range copies {
		w.holds(f, w.files[f.Name])
		if info, err := os.Stat(filepath.Join(out, f.Name)); err != nil || info.ModTime().Equal(past) != (f.Name == "base.vhdx") || info.Mode()&0o200 == 0 {
			t.Errorf("%s: %+v, %v", f.Name, info, err)
		}
	}
}
