package progress

import (
	"io"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// bars draws the running steps. It holds the terminal only while there are
// some, so that a guest's output never competes with a redraw.
type bars struct {
	screen  *mpb.Progress
	running int
}

func (b *bars) add(out io.Writer, s *Step) *mpb.Bar {
	if b.running++; b.running == 1 {
		b.screen = mpb.New(mpb.WithOutput(out), mpb.WithWidth(24))
	}
	var style mpb.BarFillerBuilder = mpb.BarStyle()
	if s.total == 0 {
		style = mpb.NopStyle()
	}
	bar := b.screen.New(0, style,
		mpb.PrependDecorators(decor.Name(s.title)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return s.status() })))
	bar.SetTotal(s.total, false) // only Done ends a bar, not reaching the total
	return bar
}

func (b *bars) remove(bar *mpb.Bar) {
	bar.Abort(true)
	if b.running--; b.running == 0 {
		b.screen.Wait()
		b.screen = nil
	}
}

// above returns where to write lines so that they appear above the bars.
func (b *bars) above(out io.Writer) io.Writer {
	if b.screen != nil {
		return b.screen
	}
	return out
}
