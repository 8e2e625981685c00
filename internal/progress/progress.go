// Package progress shows what a long command is doing: as bars on a terminal,
// and as plain lines in a log.
//
// A command makes a [Reporter] and puts it in the context. Library code calls
// [Start] and [Notef], which are silent when the context has none.
package progress

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// A Reporter writes progress to one destination. It is safe for concurrent use.
type Reporter struct {
	mu       sync.Mutex
	out      io.Writer
	terminal bool
	bars     bars
}

// New returns a Reporter that writes to out.
func New(out io.Writer) *Reporter {
	f, ok := out.(*os.File)
	plain := os.Getenv("TERM") == "dumb" || os.Getenv("NO_COLOR") != ""
	return &Reporter{out: out, terminal: ok && term.IsTerminal(int(f.Fd())) && !plain}
}

type contextKey struct{}

// With returns a context whose progress goes to r.
func With(ctx context.Context, r *Reporter) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

func from(ctx context.Context) *Reporter {
	if r, ok := ctx.Value(contextKey{}).(*Reporter); ok {
		return r
	}
	return New(io.Discard)
}

// Notef prints one line that stays on the screen.
func Notef(ctx context.Context, format string, args ...any) {
	from(ctx).printf(format, args...)
}

func (r *Reporter) printf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = fmt.Fprintf(r.bars.above(r.out), format+"\n", args...)
}
