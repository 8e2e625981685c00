package builder

import (
	"archive/tar"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/debtest"
)

func (l *layered) fetch(t *testing.T, lock *Lock) []Layer {
	t.Helper()
	layers, err := Fetch(t.Context(), l.recipe, lock, l.source())
	if err != nil {
		t.Fatal(err)
	}
	return layers
}

func TestFetchBuildsExactlyTheLock(t *testing.T) {
	l := newLayered(t)
	lock := l.resolve(t, l.recipe)
	l.distribution.Publish(debtest.Suite{Packages: []debtest.Package{{Name: "editor", Version: "3"}}})
	l.distribution.Requests()

	layers := l.fetch(t, lock)
	want := []string{"pool/editor_1.0_amd64.deb", "pool/less_1.0_amd64.deb", "pool/more_1.0_all.deb", "pool/shell_1.0_amd64.deb"}
	if got := l.distribution.Requests(); !slices.Equal(got, want) {
		t.Errorf("asked for %q, want %q", got, want)
	}
	var content []byte
	err := layers[1].Debs[1].Walk(t.Context(), func(h *tar.Header, r io.Reader) (err error) {
		if h.Name == "./opt/tool" {
			content, err = io.ReadAll(r)
		}
		return err
	})
	if err != nil || string(content) != "tool" {
		t.Errorf("the vendor's package holds %q (%v)", content, err)
	}
}

func TestFetchMendsTheCache(t *testing.T) {
	l := newLayered(t)
	lock := l.resolve(t, l.recipe)
	editor := l.fetch(t, lock)[0].Debs[0]
	offline := &Source{CacheDir: l.cacheDir, Offline: true}
	l.distribution.Requests()
	if _, err := Fetch(t.Context(), l.recipe, lock, offline); err != nil {
		t.Fatal(err)
	}

	if err := os.WriteFile(editor.File, make([]byte, editor.Size), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := Fetch(t.Context(), l.recipe, lock, offline)
	wantRefusal(t, err, "cannot download editor 1.0: it is not in the cache, or is damaged there")
	l.fetch(t, lock)
	if got := l.distribution.Requests(); !slices.Equal(got, []string{editor.Path}) {
		t.Errorf("asked for %q, want the damaged package alone", got)
	}
}

func TestLayerEpochs(t *testing.T) {
	l := newLayered(t)
	check := func(lock *Lock, parent, child time.Time) {
		t.Helper()
		if layers := l.fetch(t, lock); !layers[0].Epoch.Equal(parent) || !layers[1].Epoch.Equal(child) {
			t.Errorf("the epochs are %v and %v, want %v and %v", layers[0].Epoch, layers[1].Epoch, parent, child)
		}
	}
	plain := l.resolve(t, l.recipe)
	check(plain, debtest.Made.AddDate(0, 0, 1), debtest.Made.AddDate(0, 0, 2))

	path, _ := saveLock(t, plain)
	given := time.Unix(1700000000, 0)
	for _, lockFile := range []string{"", path} {
		t.Setenv("SOURCE_DATE_EPOCH", "1700000000")
		lock, err := Pin(t.Context(), l.recipe, lockFile, l.source())
		if err != nil {
			t.Fatal(err)
		}
		// The lock carries it to a build that does not have the variable.
		t.Setenv("SOURCE_DATE_EPOCH", "")
		saved, _ := saveLock(t, lock)
		if lock, err = Pin(t.Context(), l.recipe, saved, l.source()); err != nil {
			t.Fatal(err)
		}
		check(lock, given, given)
	}
	for _, text := range []string{"yesterday", "-1", "1700000000000"} {
		t.Setenv("SOURCE_DATE_EPOCH", text)
		_, err := Pin(t.Context(), l.recipe, path, l.source())
		wantRefusal(t, err, "cannot use SOURCE_DATE_EPOCH")
	}
}
