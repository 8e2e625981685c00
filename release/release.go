// Package release reads signed releases of guest images, from a web server or
// a directory.
//
// Start with [Open], which checks the signature. Every byte that a [Release]
// then gives has been checked against a digest that the signature covers.
// Package publish, below this one, writes releases.
package release

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/release/internal/layout"
	"github.com/hatchery/hatchery/release/internal/origin"
)

// ErrRefused is matched by the errors that blame the release rather than the
// network or this machine: a file is missing, or is not what was signed.
var ErrRefused = errors.New("the release is not as it was signed")

var errDigest = errors.New("it differs from its signed digest")

type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, ErrRefused} }

// A Release is a release whose signature and manifest are good.
type Release struct {
	Manifest Manifest

	origin *origin.Origin
	// bundle is what the release's Sigstore bundle must say.
	bundle []byte
}

// Open reads the release at location, an HTTP or HTTPS URL or a directory, and
// checks that key signed it. It parses nothing before that.
func Open(ctx context.Context, location string, key Key) (*Release, error) {
	o, err := origin.New(location)
	if err != nil {
		return nil, fmt.Errorf("cannot open the release: %w", err)
	}
	r := &Release{origin: o}
	sums, err := r.readSums(ctx, key)
	if err != nil {
		return nil, err
	}
	if err := r.readManifest(ctx, sums); err != nil {
		return nil, r.cannot("read", layout.Manifest, err)
	}
	return r, nil
}

// Location returns where the release is: an absolute directory, or a URL with
// its password, if it has one, masked.
func (r *Release) Location() string { return r.origin.String() }

func (r *Release) readSums(ctx context.Context, key Key) (layout.Checksums, error) {
	text, err := r.origin.ReadAll(ctx, layout.Sums, layout.MaxDocument)
	if errors.Is(err, origin.ErrMissing) {
		err = hint.Wrap(err, `give the URL or directory that holds the files of "imgbuild release"`)
	}
	if err != nil {
		return nil, r.cannot("read", layout.Sums, err)
	}
	encoded, err := r.origin.ReadAll(ctx, layout.Signature, layout.MaxDocument)
	if err != nil {
		return nil, r.cannot("read", layout.Signature, err)
	}
	signature, err := base64.StdEncoding.Strict().DecodeString(string(encoded))
	if err != nil || !key.signed(text, signature) {
		return nil, r.cannot("trust", layout.Sums, hint.Wrap(
			refusal{fmt.Errorf("its signature does not match the key %.16s", key.Fingerprint())},
			"check that the key is this publisher's current one; if it is, the release has been altered"))
	}
	r.bundle = layout.MarshalBundle(key.pkix, text, signature)
	sums, err := layout.ParseChecksums(text)
	if err != nil {
		return nil, r.cannot("read", layout.Sums, refusal{err})
	}
	return sums, nil
}

func (r *Release) readManifest(ctx context.Context, sums layout.Checksums) error {
	text, err := r.origin.ReadAll(ctx, layout.Manifest, layout.MaxDocument)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(text)
	if err := checkDigest(sum[:], sums[layout.Manifest]); err != nil {
		return err
	}
	if err := json.Unmarshal(text, &r.Manifest); err != nil {
		return refusal{err}
	}
	for _, asset := range r.Manifest.Assets {
		if sums[asset.Name] != asset.SHA256 {
			return refusal{fmt.Errorf("it disagrees with %s about %s", layout.Sums, asset.Name)}
		}
	}
	if len(sums) != len(r.Manifest.Assets)+1 {
		return refusal{fmt.Errorf("it lacks a file that %s lists", layout.Sums)}
	}
	return nil
}

func checkDigest(sum []byte, signed string) error {
	if hex.EncodeToString(sum) != signed {
		return refusal{errDigest}
	}
	return nil
}

// cannot words the failure of a step, and marks those that are the release's fault.
func (r *Release) cannot(verb, name string, err error) error {
	if errors.Is(err, origin.ErrMissing) || errors.Is(err, origin.ErrSize) {
		err = refusal{err}
	}
	if errors.Is(err, ErrRefused) && hint.Of(err) == "" {
		err = hint.Wrap(err, "the release is damaged, or is being replaced: get it again, and tell its publisher if this persists")
	}
	return fmt.Errorf("cannot %s %s from %s: %w", verb, name, r.origin, err)
}
