package chunk

import (
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

// An Expander turns frames back into chunks, in a fixed amount of memory.
type Expander struct {
	decoder *zstd.Decoder
	buffer  []byte
}

// NewExpander returns an Expander. It needs no closing.
func NewExpander() (*Expander, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
		zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(2*MaxSize))
	return &Expander{decoder, make([]byte, MaxSize)}, err
}

// Expand returns the content of c, which is valid until the next call. The
// decoder never sees a frame that the index does not vouch for.
func (e *Expander) Expand(c Chunk, frame []byte) ([]byte, error) {
	if !c.Frame.Matches(frame) {
		return nil, fmt.Errorf("the frame at byte %d differs from its signed digest", c.Frame.Offset)
	}
	plain, err := e.decoder.DecodeAll(frame, e.buffer[:0:c.Plain.Size])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, fmt.Errorf("the frame at byte %d expands past its declared %d bytes", c.Frame.Offset, c.Plain.Size)
	case err != nil:
		return nil, fmt.Errorf("the frame at byte %d is malformed: %w", c.Frame.Offset, err)
	case int64(len(plain)) != c.Plain.Size || !c.Plain.Matches(plain):
		return nil, fmt.Errorf("the frame at byte %d expands to other bytes than were signed", c.Frame.Offset)
	}
	return plain, nil
}
