package source

import (
	"bufio"
	"compress/bzip2"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

type decompressor func(io.Reader) (io.ReadCloser, error)

// maxWindow bounds the memory that an archive can make a decompressor take.
const maxWindow = 1 << 30

// decompressorOf goes by the first bytes, since a pipe has no name. It returns
// nil for what is not compressed.
func decompressorOf(r *bufio.Reader) decompressor {
	const tarMagicOffset = 257
	peeked, _ := r.Peek(512) // whoever reads on meets the same error
	switch start := string(peeked); {
	case strings.HasPrefix(start[min(len(start), tarMagicOffset):], "ustar"):
		return nil // whatever the first name looks like
	case strings.HasPrefix(start, "\x1F\x8B"):
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case strings.HasPrefix(start, "BZh"):
		return func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }
	case strings.HasPrefix(start, "\xFD7zXZ\x00"):
		return func(r io.Reader) (io.ReadCloser, error) {
			d, err := xz.NewReader(r, maxWindow)
			return io.NopCloser(d), err
		}
	case strings.HasPrefix(start, "\x28\xB5\x2F\xFD"), strings.HasPrefix(start, "\x50\x2A\x4D\x18"): // pzstd starts with a frame to skip
		return func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(maxWindow))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		}
	}
	return nil
}
