// Package hint attaches the remedy to an error, so that a command can print
// "cannot do this: cause" and then, on a line of its own, what to do about it.
package hint

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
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
// A full disk, which any step can meet, has one of itself.
func Of(err error) string {
	h, _ := errors.AsType[hinted](err)
	if h.remedy == "" && isFullDisk(err) {
		return "free some disk space, then run the command again"
	}
	return h.remedy
}

func isFullDisk(err error) bool {
	const errorHandleDiskFull, errorDiskFull syscall.Errno = 39, 112
	if runtime.GOOS == "windows" {
		return errors.Is(err, errorDiskFull) || errors.Is(err, errorHandleDiskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
