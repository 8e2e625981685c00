package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"

	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// Verify reads all of the release, and stores none of it. It checks the
// Sigstore bundle, every asset, and what each image expands to.
func (r *Release) Verify(ctx context.Context) error {
	bundle, err := r.origin.ReadAll(ctx, layout.Bundle, layout.MaxDocument)
	if err == nil && !bytes.Equal(bundle, r.bundle) {
		err = refusal{errors.New("it is not the bundle of this key and signature")}
	}
	if err != nil {
		return r.cannot("verify", layout.Bundle, err)
	}
	var total int64
	for _, asset := range r.Manifest.Assets {
		total += asset.Size
	}
	step := progress.StartBytes(ctx, "Verifying release "+r.Manifest.Version, total)
	defer step.Done()

	checked := map[string]bool{}
	for _, image := range r.Manifest.Images {
		if err := r.verifyImage(ctx, image, step); err != nil {
			return r.cannot("verify", image.Name, err)
		}
		checked[image.Name+layout.Frames], checked[image.Name+layout.Index] = true, true
	}
	for _, asset := range r.Manifest.Assets {
		if checked[asset.Name] {
			continue
		}
		if _, err := r.copyAsset(ctx, step, asset, 0, sha256.New()); err != nil {
			return r.cannot("verify", asset.Name, err)
		}
	}
	return nil
}

func (r *Release) verifyImage(ctx context.Context, image File, step *progress.Step) error {
	index, data, err := r.readIndex(ctx, image)
	if err != nil {
		return err
	}
	step.Add(int64(len(data)))
	frames, err := r.openFrames(ctx, image)
	if err != nil {
		return err
	}
	defer frames.Close()
	asset, _ := r.Manifest.Find(frames.name)
	plainSum, frameSum := sha256.New(), sha256.New()
	for _, c := range index {
		plain, err := frames.read(c, asset.Size)
		if err != nil {
			return err
		}
		plainSum.Write(plain)
		frameSum.Write(frames.frame)
		step.Add(c.Frame.Size)
	}
	if err := checkDigest(frameSum.Sum(nil), asset.SHA256); err != nil {
		return err
	}
	return checkDigest(plainSum.Sum(nil), image.SHA256)
}
