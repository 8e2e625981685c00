// Package seal tells at once whether a stored image has been written to.
//
// Hashing a gigabyte would cost every boot a second or more. So a file whose
// digest is known gets a fixed modification time, which any write replaces.
// A failing disk changes no time: only [Digest] finds what that has done.
package seal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"time"
)

var sealedAt = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Apply seals a file.
func Apply(path string) error { return os.Chtimes(path, sealedAt, sealedAt) }

// Break marks a file that was found to be damaged.
func Break(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) }

// Intact reports whether a file is there, and unwritten since it was sealed.
func Intact(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.ModTime().Equal(sealedAt)
}

// Holds reports whether a file is intact, or has only lost its time, as one
// restored from a backup has. It changes nothing.
func Holds(ctx context.Context, path, digest string) bool {
	if Intact(path) {
		return true
	}
	got, err := Digest(ctx, path)
	return err == nil && got == digest
}

// Renew is [Holds], and leaves such a file sealed.
func Renew(ctx context.Context, path, digest string) bool {
	return Intact(path) || Holds(ctx, path, digest) && Apply(path) == nil
}

// Digest returns a file's SHA-256 in hex.
func Digest(ctx context.Context, path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { _ = f.Close() })()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), cmp.Or(ctx.Err(), err)
}
