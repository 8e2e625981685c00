package origin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
)

// unknown stands for a size or an offset that nobody has stated.
const unknown = -1

// maxRetries is how many times in a row a request that gained nothing is repeated.
const maxRetries = 5

// A Reader reads parts of one file. Reading them in order takes the fewest requests.
type Reader struct {
	// Received counts the bytes that arrived, whether wanted or skipped.
	Received int64

	ctx    context.Context
	origin *Origin
	name   string
	size   int64
	// redirected is where the last request ended up, and the next one starts.
	redirected *url.URL

	body      io.ReadCloser
	next, end int64 // the part of the file that body has yet to give
}

// Open returns a Reader of the file of that name, which must have that size.
func (o *Origin) Open(ctx context.Context, name string, size int64) *Reader {
	return &Reader{ctx: ctx, origin: o, name: name, size: size}
}

// Close drops the connection, if there is one.
func (r *Reader) Close() {
	if r.body != nil {
		_ = r.body.Close()
		r.body = nil
	}
}

// Fill fills p from offset. If that takes a new request, it asks for
// everything before until, so that the next calls need none.
func (r *Reader) Fill(p []byte, offset, until int64) error {
	for failures := 0; len(p) > 0; {
		n, err := r.read(p, offset, until)
		if p, offset = p[n:], offset+int64(n); n > 0 {
			failures = 0
		}
		if err != nil {
			if err = r.pause(err, failures); err != nil {
				return err
			}
			failures++
		}
	}
	return nil
}

func (r *Reader) read(p []byte, offset, until int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if r.body == nil || offset < r.next || offset >= r.end {
		if err := r.connect(offset, until); err != nil {
			return 0, err
		}
	}
	skipped, err := io.CopyN(io.Discard, r.body, offset-r.next)
	n := 0
	if err == nil {
		n, err = io.ReadFull(r.body, p[:min(int64(len(p)), r.end-offset)])
	}
	r.next += skipped + int64(n)
	r.Received += skipped + int64(n)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return n, transient{error: errors.New("the transfer ended early")}
	case err == nil && r.next == r.end:
		// Reading to the end also frees the connection for the next request.
		defer r.Close()
		if extra, _ := io.CopyN(io.Discard, r.body, 1); extra > 0 {
			return n, fmt.Errorf("%w: it goes on past byte %d", ErrSize, r.end)
		}
	}
	return n, err
}

// connect replaces the body by one that starts at offset or before it.
func (r *Reader) connect(offset, until int64) error {
	r.Close()
	if r.origin.base == nil {
		return r.openFile(offset, until)
	}
	return r.request(offset, until)
}

func (r *Reader) checkSize(actual int64) error {
	if r.size != unknown && actual != unknown && actual != r.size {
		return fmt.Errorf("%w: %d bytes instead of %d", ErrSize, actual, r.size)
	}
	return nil
}

// A transient error may not happen a second time.
type transient struct {
	error
	// wait is the pause that the server asked for, if it did.
	wait *time.Duration
}

func (t transient) Unwrap() error { return t.error }

// pause waits until it is time to try again, or returns why that is no use.
func (r *Reader) pause(cause error, failures int) error {
	r.Close()
	t, ok := errors.AsType[transient](cause)
	switch {
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case !ok:
		return cause
	case failures == maxRetries:
		return hint.Wrap(fmt.Errorf("%w (tried %d times)", cause, failures+1),
			"check the network and HTTPS_PROXY, then run the command again: it resumes where it stopped")
	}
	wait := r.origin.backoff << failures
	if t.wait != nil {
		wait = min(*t.wait, r.origin.stall)
	}
	progress.Notef(r.ctx, "%s: %v; trying again in %s", r.name, cause, wait)
	select {
	case <-time.After(wait):
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}
