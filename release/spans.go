package release

import (
	"cmp"
	"slices"

	"github.com/hatchery/hatchery/release/internal/chunk"
)

// GitHub serves one range to a request, and each request costs a round trip,
// so fetching a gap between two missing parts can be the quicker way.
const (
	// maxGap is the longest gap that is worth fetching to save a request.
	maxGap = 256 << 10
	// All such gaps together may be one part in wasteShare of the missing bytes.
	wasteShare = 8
)

// A span is the part of the compressed asset that one request asks for.
type span struct{ start, end int64 }

// planSpans returns spans, in order, that cover the frames of the chunks that
// are lacking, and the size of those frames. It closes the shortest gaps first.
func planSpans(chunks chunk.Index, lacks func(chunk.Chunk) bool) (spans []span, missing int64) {
	var runs []span
	for _, c := range chunks {
		if lacks(c) {
			runs = append(runs, span{c.Frame.Offset, c.Frame.End()})
			missing += c.Frame.Size
		}
	}
	var gaps []span
	for i := 1; i < len(runs); i++ {
		if runs[i-1].end < runs[i].start {
			gaps = append(gaps, span{runs[i-1].end, runs[i].start})
		}
	}
	slices.SortStableFunc(gaps, func(a, b span) int { return cmp.Compare(a.end-a.start, b.end-b.start) })
	closed, allowance := map[span]bool{}, missing/wasteShare
	for _, gap := range gaps {
		size := gap.end - gap.start
		if allowance -= size; size > maxGap || allowance < 0 {
			break
		}
		closed[gap] = true
	}
	for _, run := range runs {
		if last := len(spans) - 1; last >= 0 && (spans[last].end == run.start || closed[span{spans[last].end, run.start}]) {
			spans[last].end = run.end
		} else {
			spans = append(spans, run)
		}
	}
	return spans, missing
}
