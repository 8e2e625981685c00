package release

import (
	"slices"
	"testing"

	"github.com/hatchery/hatchery/release/internal/chunk"
)

func TestPlanSpans(t *testing.T) {
	const big = 100 * maxGap
	for _, test := range []struct {
		summary string
		frames  []int64 // their sizes; those that are at hand are negative
		want    []span
	}{
		{"nothing is lacking", []int64{-5, -5}, nil},
		{"neighbours", []int64{-1, 2, 3, -4}, []span{{1, 6}}},
		{"a short gap is closed", []int64{40, -10, 40}, []span{{0, 90}}},
		{"unless it is much of the whole", []int64{40, -11, 40}, []span{{0, 40}, {51, 91}}},
		{"the shortest goes first", []int64{40, -9, 20, -2, 20}, []span{{0, 40}, {49, 91}}},
		{"a long gap never is", []int64{big, -maxGap - 1, 1}, []span{{0, big}, {big + maxGap + 1, big + maxGap + 2}}},
	} {
		var index chunk.Index
		lacking := map[chunk.Chunk]bool{}
		for _, size := range test.frames {
			_, end := index.Sizes()
			c := chunk.Chunk{Frame: chunk.Extent{Offset: end, Size: max(size, -size)}}
			index, lacking[c] = append(index, c), size > 0
		}
		if got, _ := planSpans(index, func(c chunk.Chunk) bool { return lacking[c] }); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.summary, got, test.want)
		}
	}
}
