package store_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/imagefs"
	"github.com/hatchery/hatchery/runtime/internal/releases"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// testdata/format1.zip is a store that the first release wrote, and a real
// guest used, less its template, logs and private key. It must never be made
// again: every later release has to open it.
func TestAStoreOfFormat1Opens(t *testing.T) {
	const config, template = "/srv/project/hatchery.yaml", "8aaf284ecd5291e1c395cb253649e033481f02b1d50699b95e2e2a326aca2f1a"
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	holds := func(disk, name, want string) {
		t.Helper()
		if got, err := fs.ReadFile(imagefs.FS(disk), name); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	archive, err := zip.OpenReader("testdata/format1.zip")
	must(err)
	defer archive.Close()
	dir := t.TempDir()
	must(os.CopyFS(dir, archive))
	s, err := store.Open(dir)
	must(err)

	app := s.Context("app", config)
	if contexts, err := s.Contexts(); !slices.Equal(contexts, []store.Context{app}) {
		t.Errorf("the contexts are %v (%v)", contexts, err)
	}
	home := app.Volume("/home/claude")
	if volumes, err := app.Volumes(); !slices.Equal(volumes, []store.Volume{home}) {
		t.Errorf("the volumes are %v (%v)", volumes, err)
	}
	must(app.EnsureVolume(t.Context(), home, 2<<30))
	holds(home.File, "data/note", "kept\n")

	layer := app.LayerPath(template, "echo provisioned >/stamp")
	if !app.ReuseLayer(t.Context(), layer) {
		t.Error("the provision layer is lost")
	}
	holds(layer, "upper/stamp", "provisioned\n")

	if content, _, err := s.Trusted(config); !strings.HasPrefix(string(content), "contexts:\n  app:") {
		t.Errorf("the trusted config is %q (%v)", content, err)
	}
	if dirs, err := s.Exposed(); !slices.Equal(dirs, []string{"/srv/project"}) {
		t.Errorf("the exposed directories are %q (%v)", dirs, err)
	}
	set, err := releases.Open(s.ReleasesDir()).Ensure(t.Context(), releases.Source{}, releases.Want{Image: releases.Base})
	if err != nil || set.Version != "v1.0.0" || set.Image.Size != 630000 {
		t.Errorf("the cached release is %+v (%v)", set, err)
	}
}
