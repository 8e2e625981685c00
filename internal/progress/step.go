package progress

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"

	"github.com/hatchery/hatchery/internal/bytesize"
)

// logInterval is how often a log hears of a step that is still advancing.
const logInterval = 10 * time.Second

// A Step is one piece of work. It is safe for concurrent use.
type Step struct {
	reporter *Reporter
	title    string
	total    int64
	inBytes  bool
	began    time.Time
	bar      *mpb.Bar
	done     atomic.Int64
	logged   atomic.Int64 // intervals since began that the log has a line for
	end      sync.Once
}

// Start begins a step of total items, or of unknown length if total is 0.
// The caller must call [Step.Done], whether the work succeeds or not.
func Start(ctx context.Context, title string, total int64) *Step {
	return from(ctx).start(&Step{title: title, total: total})
}

// StartBytes is [Start] for a transfer. It also shows speed and time left.
func StartBytes(ctx context.Context, title string, total int64) *Step {
	return from(ctx).start(&Step{title: title, total: total, inBytes: true})
}

func (r *Reporter) start(s *Step) *Step {
	s.reporter, s.began = r, time.Now()
	if !r.terminal {
		r.printf("%s", s.title)
		return s
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.bar = r.bars.add(r.out, s)
	return s
}

// Add records that n more items or bytes are done.
func (s *Step) Add(n int64) {
	s.done.Add(n)
	if s.bar != nil {
		s.bar.IncrInt64(n)
		return
	}
	if due := int64(time.Since(s.began) / logInterval); s.logged.Swap(due) < due {
		s.reporter.printf("%s: %s", s.title, s.status())
	}
}

// Write counts the bytes of p as done, for use with [io.TeeReader] and the like.
func (s *Step) Write(p []byte) (int, error) {
	s.Add(int64(len(p)))
	return len(p), nil
}

// Done ends the step. Further calls do nothing.
func (s *Step) Done() {
	if s.bar == nil {
		return
	}
	s.end.Do(func() {
		r := s.reporter
		r.mu.Lock()
		r.bars.remove(s.bar)
		r.mu.Unlock()
		r.printf("%s (%.1fs)", s.title, time.Since(s.began).Seconds())
	})
}

func (s *Step) status() string {
	done, elapsed := s.done.Load(), time.Since(s.began)
	switch {
	case s.total == 0 || done == 0:
		return elapsed.Round(time.Second).String()
	case !s.inBytes:
		return fmt.Sprintf("%d of %d", done, s.total)
	}
	speed := float64(done) / elapsed.Seconds()
	left := time.Duration(float64(max(s.total-done, 0))/speed) * time.Second
	return fmt.Sprintf("%s of %s, %s/s, %s left",
		bytesize.Format(done), bytesize.Format(s.total), bytesize.Format(int64(speed)), left)
}
