package releases

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/release"
)

func TestNoSource(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	_, err := w.cache.Ensure(t.Context(), Source{}, everything)
	if w.fails(err, "no release", "imgbuild all"); !errors.Is(err, ErrNoSource) {
		t.Error(err)
	}
	_, err = w.cache.Ensure(t.Context(), Source{URL: w.server.URL}, everything)
	w.fails(err, "no public key", "--key")
	_, err = w.cache.Ensure(t.Context(), Source{Key: w.Key}, everything)
	w.fails(err, "no URL", "--from")
	if _, err = w.cache.Ensure(t.Context(), Source{}, Want{}); err != nil || w.server.Requests("") != 0 {
		t.Errorf("%d requests: %v", w.server.Requests(""), err)
	}
}

func TestWhichSourceABootUses(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	lines := strings.Split(w.Key, "\n")
	stampedURL, stampedKey = w.server.URL, lines[1]+lines[2]
	w.cache = Open(w.cache.dir)
	stampedURL, stampedKey = "", ""
	boots := func(config Source, want Want, version string) {
		t.Helper()
		if set, err := w.cache.Ensure(t.Context(), config, want); err != nil || set.Version != version {
			t.Fatalf("got %q, want %s: %v", set.Version, version, err)
		}
	}
	boots(Source{}, everything, "v1")

	fork := releasetest.NewPublisher(t)
	dir := fork.Publish(t, "v0.5", w.files)
	w.pull(PullOptions{Source: Source{dir, fork.Key}})
	boots(Source{dir, fork.Key}, everything, "v0.5")
	boots(Source{}, everything, "v1") // one project's config does not speak for others

	releasetest.Write(t, dir, releasetest.Files{"cosign.pub": []byte(fork.Key)})
	t.Chdir(dir)
	w.pull(PullOptions{Override: Source{".", "cosign.pub"}})
	t.Chdir(t.TempDir())
	boots(Source{}, Want{Image: Desktop}, "v0.5")
	boots(w.source, everything, "v1")

	w.pull(PullOptions{})
	boots(Source{}, everything, "v1")
}

func TestRecordFormats(t *testing.T) {
	testenv.Heavy(t)
	w := newWorld(t)
	key, err := release.LoadKey(w.Key)
	if err != nil {
		t.Fatal(err)
	}
	initrd := w.ensure(Want{Initrd: true}).Initrd
	if want := filepath.Join(w.cache.dir, "files", initrd.SHA256+"-initrd.img"); initrd.Path != want {
		t.Errorf("got %s, want %s", initrd.Path, want)
	}
	lookup := func(text string) (Set, error) {
		if err := os.WriteFile(filepath.Join(w.cache.dir, "keys", key.Fingerprint()+".json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return w.cache.Lookup(w.source, Want{Initrd: true})
	}
	set, err := lookup(`{"format": 1, "from": "somewhere", "manifest": {"format": 1, "version": "v7", "protocol": 1,
		"assets": [{"name": "initrd.img", "size": 1000, "sha256": "` + initrd.SHA256 + `"}]}}`)
	if err != nil || set != (Set{Version: "v7", Initrd: initrd}) {
		t.Errorf("format 1 gave %+v: %v", set, err)
	}
	_, err = lookup(`{"format": 2, "manifest": []}`)
	w.fails(err, "it has format 2", "newer runtime")
	_, err = lookup(`{"format": 1, "mani`)
	w.fails(err, "cannot read", "delete that file")
}
