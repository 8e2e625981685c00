package release_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/release"
)

// The release in testdata/format1 was written by the first imgbuild. It must
// stay readable, and must never be written again.
func Example() {
	ctx := context.Background()
	key, err := release.LoadKey("testdata/cosign.pub")
	if err != nil {
		log.Fatal(err)
	}
	r, err := release.Open(ctx, "testdata/format1", key)
	if err != nil {
		log.Fatal(err)
	}
	if err := r.Verify(ctx); err != nil {
		log.Fatal(err)
	}
	image, _ := r.Manifest.Find("base.vhdx")
	fmt.Println(r.Manifest.Version, image.Name, image.Size)
	// Output: v1.0.0 base.vhdx 630000
}

func open(ctx context.Context, location, keyRef string) (*release.Release, error) {
	key, err := release.LoadKey(keyRef)
	if err != nil {
		return nil, err
	}
	return release.Open(ctx, location, key)
}

func verify(ctx context.Context, location, keyRef string) error {
	r, err := open(ctx, location, keyRef)
	if err != nil {
		return err
	}
	return r.Verify(ctx)
}

func TestVerifyRefusesEveryChange(t *testing.T) {
	files := releasetest.Read(t, "testdata/format1")
	dir := releasetest.Dir(t, files)
	refused := func(format string, args ...any) {
		t.Helper()
		if err := verify(t.Context(), dir, "testdata/cosign.pub"); !errors.Is(err, release.ErrRefused) {
			t.Errorf("%s: got %v", fmt.Sprintf(format, args...), err)
		}
	}
	for name, content := range files {
		// Every byte of the short files, and a sample of the others.
		for i := 0; i < len(content); i += 1 + len(content)/200 {
			changed := bytes.Clone(content)
			changed[i] ^= 1 << (i % 7)
			releasetest.Write(t, dir, releasetest.Files{name: changed})
			refused("byte %d of %s changed", i, name)
		}
		releasetest.Write(t, dir, releasetest.Files{name: slices.Concat(content, []byte{0})})
		refused("%s longer", name)
		releasetest.Write(t, dir, releasetest.Files{name: content[:len(content)-1]})
		refused("%s shorter", name)
		_ = os.Remove(filepath.Join(dir, name))
		refused("%s missing", name)
		releasetest.Write(t, dir, releasetest.Files{name: content})
	}
	if err := verify(t.Context(), dir, "testdata/cosign.pub"); err != nil {
		t.Errorf("with everything put back: %v", err)
	}
}

func TestNothingIsReadPastABadSignature(t *testing.T) {
	server := releasetest.Serve(t, "testdata/format1")
	if _, err := open(t.Context(), server.URL, releasetest.NewPublisher(t).Key); !errors.Is(err, release.ErrRefused) {
		t.Errorf("another key: %v", err)
	}
	if _, err := release.Open(t.Context(), server.URL, release.Key{}); !errors.Is(err, release.ErrRefused) {
		t.Errorf("no key: %v", err)
	}
	if n := server.Requests("manifest.json"); n != 0 {
		t.Errorf("the manifest was asked for %d times", n)
	}
}

func TestSignedNonsenseIsRefused(t *testing.T) {
	p := releasetest.NewPublisher(t)
	for want, edit := range map[string]func(*release.Manifest){
		"it has format 2":              func(m *release.Manifest) { m.Format = 2 },
		`"latest" is not a version`:    func(m *release.Manifest) { m.Version = "latest" },
		`"../base.vhdx" is not a name`: func(m *release.Manifest) { m.Images[0].Name = "../base.vhdx" },
		"digest of base.vhdx is":       func(m *release.Manifest) { m.Images[0].SHA256 = "../x" },
		"size or digest of":            func(m *release.Manifest) { m.Assets[0].Size = -1 },
		"listed twice":                 func(m *release.Manifest) { m.Images = append(m.Images, m.Images[0]) },
		"with its two assets":          func(m *release.Manifest) { m.Assets = m.Assets[1:] },
		"lacks a file":                 func(m *release.Manifest) { m.Assets = m.Assets[:2] },
		"disagrees with SHA256SUMS":    func(m *release.Manifest) { m.Assets[0].SHA256 = m.Assets[1].SHA256 },
		"index is larger than":         func(m *release.Manifest) { m.Assets[0].Size = 1 << 30 },
		"but the declared sizes are":   func(m *release.Manifest) { m.Images[0].Size-- },
		"differs from its signed":      func(m *release.Manifest) { m.Images[0].SHA256 = m.Assets[0].SHA256 },
	} {
		dir := releasetest.Dir(t, releasetest.Read(t, "testdata/format1"))
		p.Resign(t, dir, edit)
		r, err := open(t.Context(), dir, p.Key)
		if err == nil {
			_, err = r.Fetch(t.Context(), "base.vhdx", filepath.Join(t.TempDir(), "image"), nil)
		}
		if !errors.Is(err, release.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOlderThan(t *testing.T) {
	versions := []string{"0.9", "v1.0.0-alpha", "v1.0.0-rc.2", "v1.0.0-rc.10", "1.0.0", "v1.9.0", "v1.10.0", "v2", "2026.01.09", "2026.01.10"}
	for i, a := range versions {
		for j, b := range versions {
			if got := (release.Manifest{Version: a}).OlderThan(release.Manifest{Version: b}); got != (i < j) {
				t.Errorf("%s is older than %s: %v", a, b, got)
			}
		}
	}
}

func TestLoadKey(t *testing.T) {
	clean := releasetest.NewPublisher(t).Key
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(windows))
	dir := releasetest.Dir(t, releasetest.Files{"notepad": []byte("\ufeff" + windows), "powershell": utf16, "empty": nil})
	t.Setenv("PUBLIC", strings.TrimSpace(clean))
	for _, ref := range []string{clean, "env://PUBLIC", filepath.Join(dir, "notepad"), filepath.Join(dir, "powershell")} {
		if key, err := release.LoadKey(ref); err != nil || key.String() != clean {
			t.Errorf("%s gave %s: %v", ref, key, err)
		}
	}
	edwards, _ := x509.MarshalPKIXPublicKey(ed25519.PublicKey(make([]byte, ed25519.PublicKeySize)))
	for want, ref := range map[string]string{
		"none is given":               "",
		"variable NO_SUCH_KEY is":     "env://NO_SUCH_KEY",
		"awskms:// are not supported": "awskms://key",
		"empty holds no key":          filepath.Join(dir, "empty"),
		"the text given holds no key": clean[:40],
		`type is "PRIVATE KEY"`:       strings.ReplaceAll(clean, "PUBLIC", "PRIVATE"),
		"neither ECDSA P-256 nor RSA": string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: edwards})),
	} {
		if _, err := release.LoadKey(ref); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(releasetest.Read(f, "testdata/format1")["manifest.json"])
	f.Fuzz(func(t *testing.T, data []byte) {
		var m release.Manifest
		if json.Unmarshal(data, &m) != nil {
			return
		}
		if m.OlderThan(m) {
			t.Errorf("%s is older than itself", m.Version)
		}
		for _, file := range slices.Concat(m.Images, m.Assets) {
			if name := file.SHA256 + file.Name; filepath.Base(name) != name || file.Size < 0 {
				t.Errorf("%+v was accepted", file)
			}
		}
	})
}
