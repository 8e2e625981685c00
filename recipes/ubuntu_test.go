package recipes_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/recipes"
)

func loadNoble(t *testing.T, nameOrFile string) *recipes.Recipe {
	t.Helper()
	recipe, err := recipes.Load(nameOrFile, recipes.Options{Suite: "noble"})
	disktest.Must(t, err)
	return recipe
}

func TestNobleLayers(t *testing.T) {
	child := filepath.Join(t.TempDir(), "child.yaml")
	disktest.Must(t, os.WriteFile(child, []byte("extends: base"), 0o644))
	for name, want := range map[string]string{"base": "base base", "ubuntu": "base ubuntu", child: "base base child"} {
		var names []string
		layers := loadNoble(t, name).Layers()
		for _, layer := range layers {
			names = append(names, layer.Name)
		}
		if got := strings.Join(names, " "); got != want || layers[1].Packages[0] != "ubuntu-keyring" {
			t.Errorf("%s has the layers %s, and the second installs %v", name, got, layers[1].Packages)
		}
	}
	if _, err := recipes.Load("base", recipes.Options{Suite: "noble", GUI: true}); err == nil || !strings.Contains(err.Error(), "snap") {
		t.Errorf("with the desktop: got %v", err)
	}
}

func TestNobleKey(t *testing.T) {
	keys, err := openpgp.ReadKeyRing(bytes.NewReader(loadNoble(t, "base").Repositories[0].Key))
	disktest.Must(t, err)
	key, signs := keys[0].SigningKey(time.Now())
	if len(keys) != 1 || !signs || fmt.Sprintf("%X", key.PublicKey.Fingerprint) != "F6ECB3762474EDA9D21B7022871920D1991BC93C" {
		t.Errorf("got %d keys, and the first is %X, which can sign: %v", len(keys), keys[0].PrimaryKey.Fingerprint, signs)
	}
}

func TestNobleGuestSources(t *testing.T) {
	list := filepath.Join(t.TempDir(), "sources.list")
	const entry = " http://mirror.example/ubuntu noble main"
	disktest.Must(t, os.WriteFile(list, []byte("deb"+entry+" restricted\ndeb-src"+entry+"\n"), 0o644))
	disktest.Run(t, "sed", "--version") // a Windows build is skipped here
	got := disktest.Run(t, "sh", "-ec", strings.ReplaceAll(loadNoble(t, "base").Run[0], "/etc/apt/sources.list", `"$0"`)+`; cat "$0"`, list)
	if want := "deb" + entry + " universe restricted\n# deb-src" + entry + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNobleArchive(t *testing.T) {
	recipe := loadNoble(t, "base")
	archive := debtest.NewArchive(t.Cleanup)
	signer, err := openpgp.NewEntity("archive", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	disktest.Must(t, err)
	want, main := map[string]string{}, []string{"ubuntu-keyring"}
	for _, name := range recipe.Parent.Packages {
		if want[name] = "1"; name != "npm" {
			main = append(main, name)
		}
	}
	want["ubuntu-keyring"], want["git"], want["npm"], want["curl"] = "1", "2", "2", "3"
	publishPocket(t, archive, signer, "noble", "1", main, []string{"npm"})
	publishPocket(t, archive, signer, "noble-updates", "2", []string{"curl", "git"}, []string{"npm"})
	publishPocket(t, archive, signer, "noble-security", "3", []string{"curl"}, nil)

	source := &builder.Source{Mirror: archive.URL, CacheDir: t.TempDir()}
	if _, err := builder.Resolve(t.Context(), recipe, source); err == nil || !strings.Contains(err.Error(), "sign") {
		t.Fatalf("an archive that Ubuntu has not signed: got %v", err)
	}
	var key bytes.Buffer
	disktest.Must(t, signer.Serialize(&key))
	for _, layer := range recipe.Layers() {
		layer.Repositories[0].Key = key.Bytes()
	}
	lock, err := builder.Resolve(t.Context(), recipe, source)
	disktest.Must(t, err)
	layers, err := builder.Fetch(t.Context(), recipe, lock, source)
	disktest.Must(t, err)
	got := map[string]string{}
	for _, deb := range append(layers[0].Debs, layers[1].Debs...) {
		disktest.Must(t, deb.Walk(t.Context(), func(h *tar.Header, content io.Reader) error {
			version, err := io.ReadAll(content)
			if h.Typeflag == tar.TypeReg {
				got[filepath.Base(h.Name)] = string(version)
			}
			return err
		}))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// publishPocket publishes a suite as Ubuntu does: two components of zstd
// packages. Each holds a file of its name, with its version.
func publishPocket(t *testing.T, archive *debtest.Archive, signer *openpgp.Entity, suite, version string, main, universe []string) {
	t.Helper()
	release := fmt.Sprintf("Origin: Ubuntu\nSuite: %s\nCodename: noble\nDate: %s\nArchitectures: amd64\nComponents: main universe\nSHA256:\n",
		suite, debtest.Made.Format(time.RFC1123))
	for component, names := range map[string][]string{"main": main, "universe": universe} {
		draft := debtest.Suite{Name: "draft", Compression: debtest.XZ}
		for _, name := range names {
			draft.Packages = append(draft.Packages,
				debtest.Package{Name: name, Version: version, Compression: debtest.Zstd, Files: []debtest.File{debtest.Text(name, version)}})
		}
		archive.Publish(draft)
		index, path := archive.Get("dists/draft/main/binary-amd64/Packages.xz"), component+"/binary-amd64/Packages.xz"
		archive.Put("dists/"+suite+"/"+path, index)
		release += fmt.Sprintf(" %x %d %s\n", sha256.Sum256(index), len(index), path)
	}
	var signed bytes.Buffer
	w, err := clearsign.Encode(&signed, signer.PrivateKey, nil)
	disktest.Must(t, err)
	_, err = io.WriteString(w, release)
	disktest.Must(t, err)
	disktest.Must(t, w.Close())
	archive.Put("dists/"+suite+"/InRelease", signed.Bytes())
}
