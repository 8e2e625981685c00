package releases

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/hint"
)

// Export writes ordinary copies of cached files to dir under their own names,
// checking them on the way, and returns the copies. A copy that is right
// already is left alone: OpenShrimp resets a guest's root whenever its image's
// time of modification changes.
func (c *Cache) Export(ctx context.Context, files []File, dir string) ([]File, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the images: %w", err)
	}
	var copies, stale []File
	var needed int64
	for _, f := range files {
		copied := File{f.File, filepath.Join(dir, f.Name)}
		copies = append(copies, copied)
		if check(ctx, copied) != nil {
			stale, needed = append(stale, f), needed+f.Size
		}
	}
	if err := c.checkSpace(dir, needed); err != nil && len(stale) > 0 {
		return nil, hint.Wrap(fmt.Errorf("cannot write the images: %w", err), "free some space, or choose another directory")
	}
	for _, f := range stale {
		err := atomicfile.Write(filepath.Join(dir, f.Name), 0o644, func(out *os.File) error {
			return copyChecked(ctx, "Writing", out, f)
		})
		if err != nil {
			return nil, fmt.Errorf("cannot write %s to %s: %w", f.Name, dir, err)
		}
	}
	return copies, nil
}
