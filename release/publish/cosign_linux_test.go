package publish_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/release/publish"
)

const secret = "pässword "

func password() ([]byte, error) { return []byte(secret), nil }

// cosign runs the real program in dir, in a network namespace with no way out.
func cosign(t *testing.T, program, dir string, args ...string) error {
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, program), args...)
	cmd.Dir, cmd.Env = dir, []string{"COSIGN_PASSWORD=" + secret, "HOME=" + t.TempDir()}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w\n%s", program, args, err, out)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCosignAgrees(t *testing.T) {
	testenv.Slow(t)
	for maker, generate := range map[string]func(t *testing.T, dir string) error{
		"imgbuild": func(_ *testing.T, dir string) error {
			_, err := publish.GenerateKey(dir, password)
			return err
		},
		"cosign2": func(t *testing.T, dir string) error { return cosign(t, "cosign2", dir, "generate-key-pair") },
		"cosign3": func(t *testing.T, dir string) error { return cosign(t, "cosign3", dir, "generate-key-pair") },
		"imported RSA": func(t *testing.T, dir string) error {
			key, err := rsa.GenerateKey(rand.Reader, 2048)
			must(t, err)
			releasetest.Write(t, dir, releasetest.Files{"rsa": pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})})
			return cosign(t, "cosign3", dir, "import-key-pair", "--key", "rsa", "--output-key-prefix", "cosign")
		},
	} {
		t.Run(maker, func(t *testing.T) {
			keys, out := t.TempDir(), t.TempDir()
			private, public := filepath.Join(keys, "cosign.key"), filepath.Join(keys, "cosign.pub")
			must(t, generate(t, keys))
			signer, err := publish.LoadSigner(private, password)
			must(t, err)
			_, err = publish.Write(t.Context(), publish.Options{In: releasetest.Dir(t, built()), Out: out, Version: "v1", Signer: signer})
			must(t, err)
			releasetest.Write(t, out, releasetest.Files{
				"other": []byte("not what was signed"),
				// With a bundle, cosign 2 wants a trusted root, though it takes nothing from it.
				"nobody.json": []byte(`{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`),
			})

			for _, command := range [][]string{
				{"cosign2", "--signature=SHA256SUMS.sig"},
				{"cosign2", "--bundle=SHA256SUMS.sigstore.json", "--trusted-root=nobody.json"},
				{"cosign3", "--signature=SHA256SUMS.sig"},
				{"cosign3", "--bundle=SHA256SUMS.sigstore.json"},
			} {
				verify := func(file string) error {
					return cosign(t, command[0], out, append([]string{"verify-blob", "--key", public, "--insecure-ignore-tlog", file}, command[1:]...)...)
				}
				if err := verify("SHA256SUMS"); err != nil {
					t.Error(err)
				}
				if verify("other") == nil {
					t.Errorf("%s accepts anything", command)
				}
			}

			// The other way round: cosign signs with the key, and we verify.
			must(t, os.Remove(filepath.Join(out, "SHA256SUMS.sig")))
			must(t, cosign(t, "cosign2", out, "sign-blob", "--key", private, "--tlog-upload=false", "--output-signature=SHA256SUMS.sig", "SHA256SUMS"))
			key, err := release.LoadKey(public)
			must(t, err)
			_, err = release.Open(t.Context(), out, key)
			must(t, err)
		})
	}
}
