package deb

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"
	"path"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/ulikunitz/xz/lzma"
)

// maxWindow bounds the memory that a stream may ask of its decoder. It is
// twice what the strongest presets of xz use, and all that zstd's do.
const maxWindow = 128 << 20

// decompress opens a member by the compression that its name states.
func (m member) decompress() (io.ReadCloser, error) {
	in := bufio.NewReaderSize(io.NewSectionReader(m.content, 0, m.content.Size()), 64<<10)
	switch path.Ext(m.name) {
	case ".tar":
		return io.NopCloser(in), nil
	case ".gz":
		return gzip.NewReader(in)
	case ".xz":
		r, err := xz.NewReader(in, maxWindow)
		return io.NopCloser(r), err
	case ".zst":
		r, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return r.IOReadCloser(), nil
	case ".bz2":
		return io.NopCloser(bzip2.NewReader(in)), nil
	case ".lzma":
		r, err := lzma.ReaderConfig{DictCap: maxWindow}.NewReader(in)
		return io.NopCloser(r), err
	}
	return nil, fmt.Errorf("the compression of %q is not supported", m.name)
}
