package apt

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/hatchery/hatchery/builder/internal/cache"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/version"
)

const (
	// ParallelDownloads is how many transfers a mirror is asked for at once.
	ParallelDownloads = 8
	// maxText bounds a file whose size nothing has stated: a release file, a
	// signature, an answer of the snapshot service.
	maxText       = 16 * bytesize.MiB
	attempts      = 5
	maxRetryAfter = 60 // seconds
)

// Tests shorten these.
var (
	firstPause = 300 * time.Millisecond
	stallLimit = time.Minute
)

var (
	errNotFound  = errors.New("not found")
	errWrongSize = errors.New("its size is wrong")
	errStalled   = errors.New("the server has stopped answering")
)

// The two are apart so that no server can redirect to a local file.
var (
	localClient  = &http.Client{Transport: http.NewFileTransport(http.Dir("/"))}
	remoteClient = &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		MaxIdleConnsPerHost: ParallelDownloads,
		IdleConnTimeout:     30 * time.Second,
		DisableCompression:  true, // the digests are of the bytes as stored
	}}
)

// join appends a path to an address. Like apt it escapes plus signs, which some
// object stores would read as spaces.
func join(address, name string) string {
	escaped := (&url.URL{Path: path.Join("/", name)}).EscapedPath()
	return strings.TrimRight(address+strings.ReplaceAll(escaped, "+", "%2b"), "/")
}

// redacted returns an address fit for a log: without its user and password.
func redacted(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address[strings.LastIndex(address, "@")+1:]
	}
	u.User = nil
	return u.String()
}

// fetchBlob puts a file in the cache, from the first address that has it intact.
func (c *Client) fetchBlob(ctx context.Context, want blob, addresses []string, counter io.Writer) (string, error) {
	failure := errNotFound
	for _, address := range addresses {
		for range 2 { // damage on the way is unlikely to happen twice
			path, err := c.Cache.Put(want.digest, func(w io.Writer) error {
				return fetchSized(ctx, address, want.size, io.MultiWriter(w, counter))
			})
			if _, wrong := errors.AsType[*cache.MismatchError](err); wrong || errors.Is(err, errWrongSize) {
				failure = hint.Wrap(fmt.Errorf("%s is not the file that was signed: %w", redacted(address), err),
					"the mirror may be in the middle of an update: try again later, or use another")
				continue
			} else if !errors.Is(err, errNotFound) {
				return path, err
			}
			if errors.Is(failure, errNotFound) {
				failure = err
			}
			break
		}
	}
	return "", failure
}

// fetchSized copies a file that never changes to w. After a cut it goes on from
// where it was.
func fetchSized(ctx context.Context, address string, size int64, w io.Writer) error {
	t := transfer{address: address, limit: size, to: w}
	if err := t.retry(ctx, func() {}); err != nil {
		return err
	}
	if t.done > size {
		return fmt.Errorf("%w: it has more than %d bytes", errWrongSize, size)
	} else if t.done < size {
		return fmt.Errorf("%w: it is truncated, with %d of %d bytes", errWrongSize, t.done, size)
	}
	return nil
}

// fetchText returns a small file, which may change between two attempts.
func fetchText(ctx context.Context, address string) ([]byte, error) {
	var text bytes.Buffer
	t := transfer{address: address, limit: maxText, to: &text, fresh: true}
	err := t.retry(ctx, func() {
		text.Reset()
		t.done = 0
	})
	if err == nil && t.done > maxText {
		err = fmt.Errorf("%s is larger than %s", redacted(address), bytesize.Format(maxText))
	}
	return text.Bytes(), err
}

// A transfer copies a file, up to one byte past its limit.
type transfer struct {
	address string
	limit   int64
	fresh   bool // proxies must revalidate their copy
	to      io.Writer
	done    int64
	// writeErr is a failure on this side, which no retry mends.
	writeErr error
}

func (t *transfer) retry(ctx context.Context, prepare func()) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = firstPause, 2
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		prepare()
		return struct{}{}, t.attempt(ctx)
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(attempts), backoff.WithMaxElapsedTime(0))
	switch {
	case err == nil:
		return nil
	case t.writeErr != nil:
		return fmt.Errorf("cannot write to the cache: %w", t.writeErr)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	err = fmt.Errorf("%s: %w", redacted(t.address), err)
	if errors.Is(err, errNotFound) || hint.Of(err) != "" {
		return err
	}
	return hint.Wrap(err, "check the address, the network, and http_proxy and https_proxy; --mirror names another mirror, and --offline needs none")
}

func (t *transfer) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer watchdog.Stop()

	reply, err := t.request(ctx)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	var skip int64 // a server that knows no ranges starts over
	if reply.StatusCode == http.StatusOK {
		skip = t.done
	} else if reply.StatusCode != http.StatusPartialContent {
		return refusal(reply)
	}
	body := io.LimitReader(reply.Body, skip+t.limit+1-t.done)
	for buffer := make([]byte, 64<<10); ; {
		n, err := body.Read(buffer)
		watchdog.Reset(stallLimit)
		known := min(skip, int64(n))
		skip -= known
		if _, t.writeErr = t.to.Write(buffer[known:n]); t.writeErr != nil {
			return backoff.Permanent(t.writeErr)
		}
		t.done += int64(n) - known
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("the reply is truncated after %d bytes", t.done)
		case err != nil:
			return err
		}
	}
}

func (t *transfer) request(ctx context.Context) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.address, nil)
	if err != nil {
		return nil, backoff.Permanent(errors.Unwrap(err))
	}
	request.Header.Set("User-Agent", "hatchery-imgbuild/"+version.String())
	if t.fresh {
		request.Header.Set("Cache-Control", "max-age=0")
	}
	if 0 < t.done && t.done < t.limit {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.done))
	}
	client := remoteClient
	if request.URL.Scheme == "file" {
		client = localClient
	}
	reply, err := client.Do(request)
	err = errors.Unwrap(err) // a url.Error, which would repeat the address
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = backoff.Permanent(hint.Wrap(err, "if your network inspects TLS, add its authority to this machine's trusted ones (on Linux, SSL_CERT_FILE)"))
	}
	return reply, err
}

// refusal turns an HTTP status into an error, and says whether and when to retry.
func refusal(reply *http.Response) error {
	status := reply.StatusCode
	err := fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusNotFound, status == http.StatusGone:
		return backoff.Permanent(errNotFound)
	case status == http.StatusForbidden: // which is what object stores say of a missing file
		return backoff.Permanent(fmt.Errorf("%w, or forbidden: %w", errNotFound, err))
	case status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout:
		return backoff.Permanent(err)
	}
	if seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After")); seconds > 0 {
		return fmt.Errorf("%w: %w", err, backoff.RetryAfter(min(seconds, maxRetryAfter)))
	}
	return err
}
