// Package hint attaches the remedy to an error, so that a command can print
// "cannot do this: cause" and then, on a line of its own, what to do about it.
package hint

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	remedy string
}

func (h hinted) Unwrap() error { return h.error }

// Wrap returns err with a remedy attached, or nil if err is nil. The remedy
// is not part of the error's text, and survives further wrapping with %w.
func Wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return hinted{err, fmt.Sprintf(format, args...)}
}

// Of returns the outermost remedy attached to err, or "" if there is none.
func Of(err error) string {
	h, _ := errors.AsType[hinted](err)
	return h.remedy
}
