package ext4

import (
	"context"
	"errors"
	"io"

	"github.com/hatchery/hatchery/builder/tree"
)

// readSize is small enough for a read to stay in the processor's cache.
const readSize = 256 << 10

// scan reads content through buf, and gives found each run of whole blocks
// that are not all zeros. Those that are become holes whether or not they were
// holes in the source, so that only the bytes decide what is written.
func scan(ctx context.Context, content tree.Content, buf []byte, found func(logical int64, data []byte) error) error {
	r, err := content.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	for offset := int64(0); offset < content.Size(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := int(min(int64(len(buf)), content.Size()-offset))
		if got, err := r.ReadAt(buf[:n], offset); got < n {
			if errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			}
			return err
		}
		data := buf[:divUp(n, blockSize)*blockSize]
		clear(data[n:])
		for start := 0; start < len(data); start += blockSize {
			end := start
			for end < len(data) && !isZeroBlock(data[end:]) {
				end += blockSize
			}
			if end > start {
				if err := found((offset+int64(start))/blockSize, data[start:end]); err != nil {
					return err
				}
			}
			start = end
		}
		if offset += int64(len(data)); offset < content.Size() && isZeroBlock(data[len(data)-blockSize:]) {
			offset = r.SkipHole(offset) / blockSize * blockSize
		}
	}
	return nil
}
