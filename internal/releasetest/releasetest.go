// Package releasetest makes small signed releases for tests, good and bad, and
// serves them on loopback.
package releasetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/secure-systems-lab/go-securesystemslib/encrypted"

	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/release/publish"
)

// Files maps names to content.
type Files map[string][]byte

// Noise returns bytes that depend on the seed alone, and do not compress.
func Noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = mathrand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// A Publisher owns a key pair.
type Publisher struct {
	Signer *publish.Signer
	// Key is the public key, as PEM text.
	Key     string
	private *ecdsa.PrivateKey
}

// NewPublisher returns a publisher with a new key.
func NewPublisher(t testing.TB) *Publisher {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	pkcs8, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	sealed, err := encrypted.EncryptWithCustomKDFParameters(pkcs8, nil, encrypted.Legacy)
	must(t, err)
	text := pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED COSIGN PRIVATE KEY", Bytes: sealed})
	signer, err := publish.LoadSigner(string(text), func() ([]byte, error) { return nil, nil })
	must(t, err)
	return &Publisher{signer, signer.Public().String(), private}
}

// Publish returns the directory of a release of files.
func (p *Publisher) Publish(t testing.TB, version string, files Files) string {
	t.Helper()
	out := t.TempDir()
	_, err := publish.Write(t.Context(), publish.Options{In: Dir(t, files), Out: out, Version: version, Signer: p.Signer})
	must(t, err)
	return out
}

// Resign makes the manifest in dir describe the assets as they now are, lets
// edit change it further, and signs the result, as a faulty publisher would.
func (p *Publisher) Resign(t testing.TB, dir string, edit func(*release.Manifest)) {
	t.Helper()
	files := Read(t, dir)
	var m release.Manifest
	must(t, json.Unmarshal(files["manifest.json"], &m))
	var sums []byte
	for i, asset := range m.Assets {
		m.Assets[i] = Describe(asset.Name, files[asset.Name])
		sums = fmt.Appendf(sums, "%s  %s\n", m.Assets[i].SHA256, asset.Name)
	}
	edit(&m)
	manifest, err := json.Marshal(m)
	must(t, err)
	sums = fmt.Appendf(sums, "%x  manifest.json\n", sha256.Sum256(manifest))
	digest := sha256.Sum256(sums)
	signature, err := ecdsa.SignASN1(rand.Reader, p.private, digest[:])
	must(t, err)
	Write(t, dir, Files{"manifest.json": manifest, "SHA256SUMS": sums, "SHA256SUMS.sig": base64.StdEncoding.AppendEncode(nil, signature)})
}

// Describe returns what a manifest should say of a file.
func Describe(name string, content []byte) release.File {
	return release.File{Name: name, Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256(content))}
}

// Dir returns a new directory that holds files.
func Dir(t testing.TB, files Files) string {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	return dir
}

// Write puts files in dir, in place of any that have their names.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		_ = os.Remove(filepath.Join(dir, name)) // it may be read-only
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
}

// Read returns all the files in dir.
func Read(t testing.TB, dir string) Files {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := Files{}
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
	}
	return files
}

// Flip changes one bit in the middle of the file at path.
func Flip(t testing.TB, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	content[len(content)/2] ^= 1
	Write(t, filepath.Dir(path), Files{filepath.Base(path): content})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
