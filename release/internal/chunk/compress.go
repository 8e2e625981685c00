package chunk

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
)

// maxWorkers bounds memory: each worker's encoder takes about 40 MB.
const maxWorkers = 16

// Compress cuts image into chunks, writes their frames to w, and returns their
// index. The result depends on the image alone, not on how many cores made it.
func Compress(ctx context.Context, w io.Writer, image io.Reader) (Index, error) {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression),
		zstd.WithEncoderConcurrency(workers), zstd.WithWindowSize(longest))
	if err != nil {
		return nil, err
	}
	defer encoder.Close()

	type result struct {
		record
		frame []byte
	}
	// The queue keeps the chunks in order while they are compressed side by side.
	queue := make(chan chan result, 4*workers)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(queue)
		chunks := bufio.NewScanner(image)
		chunks.Buffer(make([]byte, 8*longest), 8*longest)
		chunks.Split(cut)
		for ctx.Err() == nil && chunks.Scan() {
			plain, done := bytes.Clone(chunks.Bytes()), make(chan result, 1)
			group.Go(func() error {
				frame := encoder.EncodeAll(plain, nil)
				done <- result{record{uint32(len(plain)), uint32(len(frame)), sha256.Sum256(plain), sha256.Sum256(frame)}, frame}
				return nil
			})
			select {
			case queue <- done:
			case <-ctx.Done():
			}
		}
		if err := chunks.Err(); err != nil {
			return err
		}
		return ctx.Err()
	})
	var index Index
	group.Go(func() error {
		for done := range queue {
			r := <-done
			if index = index.with(r.record); len(index) > MaxCount {
				return fmt.Errorf("it has more than %d chunks", MaxCount)
			}
			if _, err := w.Write(r.frame); err != nil {
				return err
			}
		}
		return nil
	})
	err = group.Wait()
	return index, err
}
