package inuse

import (
	"errors"

	"golang.org/x/sys/windows"
)

// mayPass reports whether another process's handle could be the cause. Such a
// handle also denies a rename over its file, and keeps a deleted file listed.
func mayPass(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) ||
		errors.Is(err, windows.ERROR_DELETE_PENDING) || errors.Is(err, windows.ERROR_DIR_NOT_EMPTY)
}
