// Package publish turns the output of imgbuild into a signed release, which
// package release reads.
//
// Make a key with [GenerateKey] or with cosign, load it with [LoadSigner], and
// call [Write]. [Rebuild] proves that a release is what its locks say.
package publish

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/version"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// Options say what to publish, and where.
type Options struct {
	// In holds images, an initrd, a kernel and their locks, or some of these.
	// Its other files are ignored.
	In string
	// Attach names further files to publish and sign, such as binaries.
	Attach []string
	// Out is the directory for the release. It is created if need be.
	Out string
	// Version orders this release among those of the same key: see
	// [release.Manifest.OlderThan].
	Version string
	Signer  *Signer
}

// Write writes a release, and returns the paths of its files. The same inputs
// give the same bytes. Nothing in Out is replaced until all is written and signed.
func Write(ctx context.Context, opts Options) ([]string, error) {
	paths, err := write(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot write the release: %w", err)
	}
	return paths, nil
}

func write(ctx context.Context, opts Options) ([]string, error) {
	if err := layout.CheckVersion(opts.Version); err != nil {
		return nil, err
	}
	if opts.Signer == nil {
		return nil, errors.New("there is no key to sign it with")
	}
	products, err := findProducts(ctx, opts.In)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(opts.Out, 0o755); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(opts.Out, ".partial-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	d := &draft{dir: dir, manifest: release.Manifest{
		Format: layout.Format, Version: opts.Version, Protocol: protocol.Version,
		Imgbuild: version.String(), Go: runtime.Version(), Images: []release.File{},
	}}
	for _, path := range opts.Attach {
		if _, err := d.addFile(ctx, path); err != nil {
			return nil, err
		}
	}
	for _, p := range products {
		if err := d.addProduct(ctx, p); err != nil {
			return nil, err
		}
	}
	names, err := d.seal(opts.Signer)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		path := filepath.Join(opts.Out, name)
		if err := os.Rename(filepath.Join(dir, name), path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// seal adds the manifest and the signed checksums. It returns the names of all
// the files, each after those that it vouches for.
func (d *draft) seal(signer *Signer) ([]string, error) {
	slices.SortFunc(d.manifest.Assets, func(a, b release.File) int { return cmp.Compare(a.Name, b.Name) })
	manifest, err := json.MarshalIndent(d.manifest, "", "  ")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(manifest, new(release.Manifest)); err != nil {
		return nil, err // no reader would accept it
	}
	if err := d.addBytes(layout.Manifest, append(manifest, '\n')); err != nil {
		return nil, err
	}
	sums := layout.Checksums{}
	for _, asset := range d.manifest.Assets {
		sums[asset.Name] = asset.SHA256
	}
	text := sums.Marshal()
	signature, err := signer.sign(text)
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		d.addBytes(layout.Sums, text),
		d.addBytes(layout.Signature, base64.StdEncoding.AppendEncode(nil, signature)),
		d.addBytes(layout.Bundle, layout.MarshalBundle(signer.pkix, text, signature)),
	)
	var names []string
	for _, asset := range d.manifest.Assets {
		names = append(names, asset.Name)
	}
	return names, err
}
