package publish

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/secure-systems-lab/go-securesystemslib/encrypted"

	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// The PEM types of cosign's private keys, now and before its version 2.
const (
	privateKeyType    = "ENCRYPTED SIGSTORE PRIVATE KEY"
	oldPrivateKeyType = "ENCRYPTED COSIGN PRIVATE KEY"
)

// A Password gives the password of a private key. It is called only once
// nothing else stands in the way, so it may ask the user.
type Password func() ([]byte, error)

// A Signer is a publisher's private key.
type Signer struct {
	private crypto.Signer
	pkix    []byte
	public  release.Key
}

// Public returns the key that checks the Signer's releases.
func (s *Signer) Public() release.Key { return s.public }

// LoadSigner reads and decrypts one of cosign's private keys. The ref is the
// path of a file such as cosign.key, env://NAME, or the key's own PEM text.
func LoadSigner(ref string, password Password) (*Signer, error) {
	signer, err := loadSigner(ref, password)
	if err != nil {
		return nil, fmt.Errorf("cannot read the private key: %w", err)
	}
	return signer, nil
}

func loadSigner(ref string, password Password) (*Signer, error) {
	block, err := layout.ReadKey(ref)
	if err != nil {
		return nil, err
	}
	if block.Type != privateKeyType && block.Type != oldPrivateKeyType {
		return nil, hint.Wrap(fmt.Errorf("its PEM type is %q", block.Type),
			`give the cosign.key that "imgbuild keygen", "cosign generate-key-pair" or "cosign import-key-pair" wrote`)
	}
	secret, err := password()
	if err != nil {
		return nil, err
	}
	pkcs8, err := encrypted.Decrypt(block.Bytes, secret)
	if err != nil {
		return nil, hint.Wrap(err, "set COSIGN_PASSWORD to the key's password")
	}
	parsed, err := x509.ParsePKCS8PrivateKey(pkcs8)
	if err != nil {
		return nil, err
	}
	private, ok := parsed.(crypto.Signer)
	if !ok {
		return nil, errors.New("it is not a key for signing")
	}
	return newSigner(private)
}

func newSigner(private crypto.Signer) (*Signer, error) {
	pkix, err := x509.MarshalPKIXPublicKey(private.Public())
	if err != nil {
		return nil, err
	}
	public, err := release.LoadKey(string(pem.EncodeToMemory(&pem.Block{Type: layout.PublicKeyType, Bytes: pkix})))
	return &Signer{private, pkix, public}, err
}

// sign gives the same signature for the same message: without a random source,
// ECDSA follows RFC 6979.
func (s *Signer) sign(message []byte) ([]byte, error) {
	digest := sha256.Sum256(message)
	return s.private.Sign(nil, digest[:], crypto.SHA256)
}

// GenerateKey writes a new pair to dir as cosign.key and cosign.pub, and returns
// their paths. It never replaces a key.
func GenerateKey(dir string, password Password) ([]string, error) {
	paths := []string{filepath.Join(dir, "cosign.key"), filepath.Join(dir, "cosign.pub")}
	for _, path := range paths {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			if err == nil {
				err = hint.Wrap(fmt.Errorf("%s exists", path), "keep it safe, and choose another directory")
			}
			return nil, fmt.Errorf("cannot make a key: %w", err)
		}
	}
	if err := generateKey(paths[0], paths[1], password); err != nil {
		return nil, fmt.Errorf("cannot make a key: %w", err)
	}
	return paths, nil
}

func generateKey(privatePath, publicPath string, password Password) error {
	secret, err := password()
	if err != nil {
		return err
	}
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	signer, err := newSigner(private)
	if err != nil {
		return err
	}
	pkcs8, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	sealed, err := encrypted.Encrypt(pkcs8, secret)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(privatePath), 0o755); err != nil {
		return err
	}
	if err := atomicfile.WriteFile(privatePath, pem.EncodeToMemory(&pem.Block{Type: privateKeyType, Bytes: sealed}), 0o600); err != nil {
		return err
	}
	return atomicfile.WriteFile(publicPath, []byte(signer.public.String()), 0o644)
}
