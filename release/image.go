package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/release/internal/chunk"
	"github.com/hatchery/hatchery/release/internal/layout"
	"github.com/hatchery/hatchery/release/internal/origin"
)

// readIndex fetches an image's index, and returns it both parsed and as it came.
func (r *Release) readIndex(ctx context.Context, image File) (chunk.Index, []byte, error) {
	asset, _ := r.Manifest.Find(image.Name + layout.Index)
	frames, _ := r.Manifest.Find(image.Name + layout.Frames)
	if asset.Size > int64(chunk.MaxIndex) {
		return nil, nil, refusal{fmt.Errorf("%s is larger than %d bytes", asset.Name, chunk.MaxIndex)}
	}
	data := bytes.NewBuffer(make([]byte, 0, asset.Size))
	if _, err := r.copyAsset(ctx, data, asset, 0, sha256.New()); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", asset.Name, err)
	}
	index, err := chunk.ParseIndex(data.Bytes())
	if err != nil {
		return nil, nil, refusal{fmt.Errorf("%s: %w", asset.Name, err)}
	}
	if plain, packed := index.Sizes(); plain != image.Size || packed != frames.Size {
		return nil, nil, refusal{fmt.Errorf("%s expands %d bytes to %d, but the declared sizes are %d and %d",
			asset.Name, packed, plain, frames.Size, image.Size)}
	}
	return index, data.Bytes(), nil
}

// A frameReader gives the content of chunks from an image's compressed asset.
type frameReader struct {
	*origin.Reader
	name     string
	expander *chunk.Expander
	// frame is the one that was read last.
	frame []byte
}

func (r *Release) openFrames(ctx context.Context, image File) (*frameReader, error) {
	asset, _ := r.Manifest.Find(image.Name + layout.Frames)
	expander, err := chunk.NewExpander()
	return &frameReader{r.origin.Open(ctx, asset.Name, asset.Size), asset.Name, expander, make([]byte, chunk.MaxSize)}, err
}

// read returns the checked content of c. See [origin.Reader.Fill] for until.
func (f *frameReader) read(c chunk.Chunk, until int64) ([]byte, error) {
	f.frame = f.frame[:c.Frame.Size]
	if err := f.Fill(f.frame, c.Frame.Offset, until); err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	plain, err := f.expander.Expand(c, f.frame)
	if err != nil {
		return nil, refusal{fmt.Errorf("%s: %w", f.name, err)}
	}
	return plain, nil
}

// An assembly puts an image together from local chunks and fetched ones. It
// writes from front to back, so the file is never sparse, which Hyper-V
// refuses, and what an interruption leaves is a prefix of the image.
type assembly struct {
	image  File
	index  chunk.Index
	frames *frameReader
	out    *os.File
	reuse  []string
}

func (r *Release) fetchImage(ctx context.Context, image File, out *os.File, reuse []string) (Transfer, error) {
	index, data, err := r.readIndex(ctx, image)
	if err != nil {
		return Transfer{}, err
	}
	if err := os.WriteFile(out.Name()+IndexSuffix, data, 0o644); err != nil {
		return Transfer{}, err
	}
	indexSize := int64(len(data))
	frames, err := r.openFrames(ctx, image)
	if err != nil {
		return Transfer{}, err
	}
	defer frames.Close()
	a := assembly{image, index, frames, out, reuse}
	if err = a.run(ctx, false); errors.Is(err, errStale) {
		progress.Notef(ctx, "A cached image is damaged; using only its good parts")
		err = a.run(ctx, true)
	}
	_, packed := index.Sizes()
	return Transfer{indexSize + frames.Received, max(packed-frames.Received, 0)}, err
}

// run completes the image. With audit, it reads every local chunk before it
// counts on that chunk.
func (a *assembly) run(ctx context.Context, audit bool) error {
	local := newStock(a.out, a.index)
	defer local.close()
	sum, todo := sha256.New(), a.index
	for ; len(todo) > 0 && ctx.Err() == nil; todo = todo[1:] {
		plain, err := local.readFrom(place{a.out, todo[0].Plain.Offset}, todo[0].Plain)
		if err != nil {
			break
		}
		sum.Write(plain)
	}
	for _, path := range a.reuse {
		local.add(path, audit)
	}
	spans, missing := planSpans(todo, local.lacks)

	step := progress.StartBytes(ctx, "Fetching "+a.image.Name, missing)
	defer step.Done()
	for _, c := range todo {
		if err := ctx.Err(); err != nil {
			return err
		}
		var plain []byte
		var err error
		if local.lacks(c) {
			for spans[0].end <= c.Frame.Offset {
				spans = spans[1:]
			}
			plain, err = a.frames.read(c, spans[0].end)
			step.Add(c.Frame.Size)
		} else {
			plain, err = local.read(c)
		}
		if err != nil {
			return err
		}
		if _, err := io.MultiWriter(io.NewOffsetWriter(a.out, c.Plain.Offset), sum).Write(plain); err != nil {
			return err
		}
	}
	return checkDigest(sum.Sum(nil), a.image.SHA256)
}
