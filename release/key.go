package release

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// A Key is the public key of a publisher, in cosign's format. The zero Key
// verifies nothing.
type Key struct {
	public crypto.PublicKey
	pkix   []byte
}

// LoadKey reads the public key that ref stands for: the path of a file such as
// cosign.pub, env://NAME, or the key's own PEM text.
//
// It takes ECDSA P-256 keys, which are what cosign generates, and RSA keys.
// With other kinds, cosign's versions disagree on what is signed.
func LoadKey(ref string) (Key, error) {
	key, err := loadKey(ref)
	if err != nil {
		return Key{}, fmt.Errorf("cannot read the public key: %w", err)
	}
	return key, nil
}

func loadKey(ref string) (Key, error) {
	block, err := layout.ReadKey(ref)
	if err != nil {
		return Key{}, err
	}
	if block.Type != layout.PublicKeyType {
		return Key{}, hint.Wrap(fmt.Errorf("its PEM type is %q", block.Type), "give the public half of the pair, cosign.pub")
	}
	public, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return Key{}, err
	}
	switch k := public.(type) {
	case *ecdsa.PublicKey:
		if k.Curve == elliptic.P256() {
			return Key{k, block.Bytes}, nil
		}
	case *rsa.PublicKey:
		if k.N.BitLen() >= 2048 {
			return Key{k, block.Bytes}, nil
		}
	}
	return Key{}, hint.Wrap(errors.New("it is neither ECDSA P-256 nor RSA of 2048 bits or more"), `"imgbuild keygen" makes a suitable pair`)
}

// String returns the key as PEM text.
func (k Key) String() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: layout.PublicKeyType, Bytes: k.pkix}))
}

// Fingerprint returns the SHA-256 of the key's PKIX encoding, in hex.
func (k Key) Fingerprint() string {
	sum := sha256.Sum256(k.pkix)
	return hex.EncodeToString(sum[:])
}

func (k Key) signed(message, signature []byte) bool {
	digest := sha256.Sum256(message)
	switch public := k.public.(type) {
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(public, digest[:], signature)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(public, crypto.SHA256, digest[:], signature) == nil
	}
	return false
}
