package release

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"os"
	"slices"

	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// IndexSuffix ends the name of the index that [Release.Fetch] leaves beside an image.
const IndexSuffix = layout.Index

// A Transfer says where the bytes of a fetch came from.
type Transfer struct {
	// Downloaded counts the bytes that came from the release.
	Downloaded int64 `json:"downloaded"`
	// Reused counts the bytes of the release's assets that did not have to come.
	Reused int64 `json:"reused"`
}

// Fetch writes the image or asset of that name to path. Only when it returns
// nil does path hold the signed content.
//
// Whatever an interrupted call left at path is checked and kept, so that the
// download resumes. An image is written expanded, with its index beside it.
// Those of its chunks that lie in one of the images in reuse, which earlier
// calls wrote, are copied from there. These are only read, and may be damaged.
func (r *Release) Fetch(ctx context.Context, name, path string, reuse []string) (Transfer, error) {
	transfer, err := r.fetch(ctx, name, path, reuse)
	if err != nil {
		return transfer, r.cannot("fetch", name, err)
	}
	return transfer, nil
}

func (r *Release) fetch(ctx context.Context, name, path string, reuse []string) (transfer Transfer, err error) {
	file, ok := r.Manifest.Find(name)
	if !ok {
		return transfer, errors.New("the release has no such file")
	}
	out, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return transfer, err
	}
	defer out.Close()
	if slices.Contains(r.Manifest.Images, file) {
		transfer, err = r.fetchImage(ctx, file, out, reuse)
	} else {
		transfer, err = r.fetchAsset(ctx, file, out)
	}
	if err != nil {
		return transfer, err
	}
	return transfer, errors.Join(out.Truncate(file.Size), out.Sync(), out.Close())
}

func (r *Release) fetchAsset(ctx context.Context, asset File, out *os.File) (Transfer, error) {
	sum := sha256.New()
	kept, err := io.Copy(sum, io.LimitReader(out, asset.Size))
	if err != nil {
		return Transfer{}, err
	}
	step := progress.StartBytes(ctx, "Fetching "+asset.Name, asset.Size-kept)
	defer step.Done()
	received, err := r.copyAsset(ctx, io.MultiWriter(out, step), asset, kept, sum)
	if kept > 0 && errors.Is(err, errDigest) { // the fault may lie in the part that was kept
		step.Done()
		if _, err := out.Seek(0, io.SeekStart); err != nil {
			return Transfer{}, err
		}
		if err := out.Truncate(0); err != nil {
			return Transfer{}, err
		}
		again, err := r.fetchAsset(ctx, asset, out)
		return Transfer{Downloaded: received + again.Downloaded}, err
	}
	return Transfer{received, kept}, err
}

// copyAsset writes an asset to w from offset on, and checks its digest. The
// bytes before offset must be in sum already. It returns how many bytes came.
func (r *Release) copyAsset(ctx context.Context, w io.Writer, asset File, offset int64, sum hash.Hash) (int64, error) {
	in := r.origin.Open(ctx, asset.Name, asset.Size)
	defer in.Close()
	buffer, w := make([]byte, 64<<10), io.MultiWriter(w, sum)
	for offset < asset.Size {
		part := buffer[:min(int64(len(buffer)), asset.Size-offset)]
		if err := in.Fill(part, offset, asset.Size); err != nil {
			return in.Received, err
		}
		if _, err := w.Write(part); err != nil {
			return in.Received, err
		}
		offset += int64(len(part))
	}
	return in.Received, checkDigest(sum.Sum(nil), asset.SHA256)
}
