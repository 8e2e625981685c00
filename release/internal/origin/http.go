package origin

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/version"
)

// request is [Reader.connect] for a server.
func (r *Reader) request(offset, until int64) error {
	first := r.origin.base.JoinPath(r.name)
	target := cmp.Or(r.redirected, first)
	r.redirected = nil

	ctx, cancel := context.WithCancelCause(r.ctx)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		cancel(nil)
		return err
	}
	req.Header.Set("User-Agent", "hatchery/"+version.String())
	if offset > 0 || until < r.size {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, until-1))
	}
	stall := r.origin.stall
	alarm := time.AfterFunc(stall, func() { cancel(fmt.Errorf("the server sent nothing for %s", stall)) })
	resp, err := r.origin.client.Do(req) //nolint:bodyclose // Reader.Close does
	alarm.Stop()
	if err != nil {
		cancel(nil)
		return connectionError(err)
	}
	r.body = &watchedBody{resp.Body, alarm, stall, cancel}

	switch {
	case resp.StatusCode == http.StatusOK: // the whole file, whatever was asked for
		r.next, r.end, r.redirected = 0, r.size, resp.Request.URL
		return r.checkSize(resp.ContentLength)
	case resp.StatusCode == http.StatusPartialContent && r.size != unknown:
		r.redirected = resp.Request.URL
		return r.acceptRange(resp.Header.Get("Content-Range"), offset)
	case target != first: // the addresses that GitHub redirects to expire
		return r.connect(offset, until)
	}
	return statusError(resp)
}

var contentRange = regexp.MustCompile(`^bytes (\d{1,18})-(\d{1,18})/(?:(\d{1,18})|\*)$`)

// acceptRange takes any range that holds the byte at offset (RFC 9110, 14.4).
func (r *Reader) acceptRange(header string, offset int64) error {
	numbers := [3]int64{unknown, unknown, unknown}
	if m := contentRange.FindStringSubmatch(header); m != nil {
		for i, text := range m[1:] {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				numbers[i] = n
			}
		}
	}
	r.next, r.end = numbers[0], numbers[1]+1
	if err := r.checkSize(numbers[2]); err != nil {
		return err
	}
	if offset < r.next || offset >= r.end || r.end > r.size {
		return fmt.Errorf("the server sent the range %q when asked for byte %d", header, offset)
	}
	return nil
}

func connectionError(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the URL may hold a token
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return hint.Wrap(err, "if this network inspects HTTPS, add its authority to the system's certificates")
	}
	return transient{error: err}
}

func statusError(resp *http.Response) error {
	err := fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	switch code := resp.StatusCode; {
	case code == http.StatusNotFound, code == http.StatusGone:
		return fmt.Errorf("%w: %w", ErrMissing, err)
	case code == http.StatusRequestedRangeNotSatisfiable:
		return fmt.Errorf("%w: %w", ErrSize, err)
	case code == http.StatusRequestTimeout, code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		if seconds, parseErr := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16); parseErr == nil {
			return transient{err, new(time.Duration(seconds) * time.Second)}
		}
		return transient{error: err}
	}
	return err
}

// A watchedBody gives up on a Read that stalls. The time between two of them
// is the caller's, and does not count.
type watchedBody struct {
	body   io.ReadCloser
	alarm  *time.Timer
	stall  time.Duration
	cancel context.CancelCauseFunc
}

func (w *watchedBody) Read(p []byte) (int, error) {
	w.alarm.Reset(w.stall)
	n, err := w.body.Read(p)
	w.alarm.Stop()
	if err != nil && err != io.EOF {
		err = transient{error: err}
	}
	return n, err
}

func (w *watchedBody) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}
