package releases

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/release"
)

// snapshot describes every file of the cache but its lock.
func (w *world) snapshot() (files []release.File) {
	_ = filepath.WalkDir(w.cache.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "lock" {
			content, _ := os.ReadFile(path)
			files = append(files, releasetest.Describe(path, content))
		}
		return nil
	})
	return files
}

// bomb signs an image of one small chunk, whose frame expands to 64 MiB.
func bomb(statesSize bool) func(*world) {
	return func(w *world) {
		var frame bytes.Buffer
		encoder, _ := zstd.NewWriter(&frame, zstd.WithWindowSize(1<<17), zstd.WithEncoderLevel(zstd.SpeedFastest))
		if statesSize {
			encoder.ResetContentSize(&frame, 64*mib)
		}
		for range 64 {
			_, _ = encoder.Write(make([]byte, mib))
		}
		_ = encoder.Close()
		plain := make([]byte, 1000)
		plainSum, frameSum := sha256.Sum256(plain), sha256.Sum256(frame.Bytes())
		sizes := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, 1000), uint32(frame.Len()))
		releasetest.Write(w, w.dir, releasetest.Files{
			"base.vhdx.zst":   frame.Bytes(),
			"base.vhdx.index": slices.Concat([]byte("hatchery index\n\x01"), sizes, plainSum[:], frameSum[:]),
		})
		w.Resign(w, w.dir, func(m *release.Manifest) { m.Images[1] = releasetest.Describe("base.vhdx", plain) })
	}
}

func TestABadReleaseIsRefusedWithNothingCached(t *testing.T) {
	testenv.Heavy(t)
	type fault struct {
		spoil func(*world)
		want  string
	}
	faults := map[string]fault{
		"signed by another key": {func(w *world) {
			releasetest.NewPublisher(w).Resign(w, w.dir, func(*release.Manifest) {})
		}, "does not match the key"},
		"a frame that says it is larger": {bomb(true), "expands past its declared 1000 bytes"},
		"a frame that turns out larger":  {bomb(false), "expands past its declared 1000 bytes"},
		"an image larger than declared": {func(w *world) {
			w.Resign(w, w.dir, func(m *release.Manifest) { m.Images[1].Size = 1000 })
		}, "but the declared sizes are"},
	}
	for _, name := range []string{"SHA256SUMS", "SHA256SUMS.sig", "manifest.json", "initrd.img", "kernel", "modules.img", "base.vhdx.index", "base.vhdx.zst"} {
		faults[name+" changed"] = fault{func(w *world) { releasetest.Flip(w, filepath.Join(w.dir, name)) }, ""}
		faults[name+" missing"] = fault{func(w *world) { _ = os.Remove(filepath.Join(w.dir, name)) }, "it is missing"}
	}

	w := newWorld(t)
	first := w.dir
	// Nothing of the second release can be taken from the first.
	second := releasetest.Read(t, w.Publish(t, "v2", releasetest.Files{
		"a.vhdx": {1}, "base.vhdx": releasetest.Noise(2, mib), "initrd.img": {2}, "kernel": {3}, "modules.img": {4},
	}))
	for summary, fault := range faults {
		t.Run(summary, func(t *testing.T) {
			w.T, w.cache, w.dir = t, Open(t.TempDir()), releasetest.Dir(t, second)
			fault.spoil(w)
			w.server.Reset(w.dir, releasetest.Fault{})
			refused := func() {
				t.Helper()
				before := w.snapshot()
				for _, from := range []string{w.server.URL, w.dir} {
					_, err := w.cache.Pull(t.Context(), PullOptions{Override: Source{from, w.Key}, Images: []string{Base}})
					if w.fails(err, fault.want, ""); !errors.Is(err, release.ErrRefused) {
						t.Errorf("not a refusal: %v", err)
					}
					if diff := cmp.Diff(before, w.snapshot()); diff != "" {
						t.Errorf("the cache has changed:\n%s", diff)
					}
				}
			}
			refused()
			// As an update, it leaves the old release to boot.
			w.pull(PullOptions{Source: Source{first, w.Key}, Images: []string{Base}})
			refused()
			w.ensure(everything)
		})
	}
}

func TestAnAgentOfAnotherProtocolIsNotBooted(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	w.Resign(t, w.dir, func(m *release.Manifest) { m.Protocol = 99 })
	_, err := w.cache.Ensure(t.Context(), w.source, everything)
	w.fails(err, "speaks protocol 99", "install the runtime")
	w.ensure(Want{Image: Base})
}
