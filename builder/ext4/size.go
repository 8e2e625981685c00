package ext4

import (
	"context"
	"fmt"

	"github.com/hatchery/hatchery/internal/bytesize"
)

// The sizes of filesystem that [Write] makes.
const (
	MinSize = 8 * mib
	MaxSize = 16 << 40
)

// A TooLargeError says that a tree does not fit in the size that was asked for.
type TooLargeError struct {
	Size int64
	// Need is a whole number of MiB that the tree just fits in. It is above
	// [MaxSize] if there is none.
	Need int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the files need a filesystem of %d MiB, and do not fit in %s", e.Need/mib, bytesize.Format(e.Size))
}

// fit returns the layout of a filesystem of size bytes that is sure to hold
// the plan. Files are read only if that depends on their holes.
func (p *plan) fit(ctx context.Context, size int64) (*layout, error) {
	inodes := int64(len(p.inodes))
	l := newLayout(size, inodes)
	blocks := p.metadataBlocks
	for _, in := range p.files() {
		dense := divUp(in.size, blockSize)
		blocks += dense + treeBlocks(divUp(dense, maxExtentLength))
	}
	if l.shortfall(blocks, inodes) <= 0 {
		return l, nil
	}

	blocks = p.metadataBlocks
	buf := make([]byte, readSize)
	for number, in := range p.files() {
		var extents extentList
		err := scan(ctx, in.node.Content, buf, func(logical int64, data []byte) error {
			extents.add(logical, run{blocks, int64(len(data) / blockSize)})
			blocks += int64(len(data) / blockSize)
			return nil
		})
		if err != nil {
			return nil, p.blame(number, err)
		}
		blocks += treeBlocks(int64(len(extents)))
	}
	if l.shortfall(blocks, inodes) <= 0 {
		return l, nil
	}
	need := size / mib * mib
	for short := int64(1); short > 0 && need <= MaxSize; short = newLayout(need, inodes).shortfall(blocks, inodes) {
		need += divUp(short*blockSize, mib) * mib
	}
	return nil, &TooLargeError{Size: size, Need: need}
}
