package cache

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"regexp"
	"strings"
)

// A Digest names content: "sha256:" or "sha512:", then the hash in lower-case hex.
type Digest string

var digestSyntax = regexp.MustCompile(`^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$`)

// Check returns an error unless d is well formed.
func (d Digest) Check() error {
	if !digestSyntax.MatchString(string(d)) {
		return fmt.Errorf("%q is not a SHA-256 or SHA-512 digest", d)
	}
	return nil
}

// Split returns the algorithm and the hash.
func (d Digest) Split() (algorithm, hex string) {
	algorithm, hex, _ = strings.Cut(string(d), ":")
	return algorithm, hex
}

// A meter takes the size and the digest of what is written to it.
type meter struct {
	algorithm string
	hash      hash.Hash
	size      int64
}

func newMeter(algorithm string) *meter {
	if algorithm == "sha512" {
		return &meter{algorithm: algorithm, hash: sha512.New()}
	}
	return &meter{algorithm: "sha256", hash: sha256.New()}
}

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	return m.hash.Write(p)
}

func (m *meter) digest() Digest { return Digest(fmt.Sprintf("%s:%x", m.algorithm, m.hash.Sum(nil))) }

// A MismatchError says that content is not what its digest names.
type MismatchError struct {
	Got, Want Digest
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("its digest is %s, but should be %s", e.Got, e.Want)
}
