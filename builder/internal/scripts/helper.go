//go:build linux && amd64

package scripts

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hatchery/hatchery/builder/internal/fakeroot"
)

const (
	helperName     = "hatchery-scripts"
	helperVariable = "HATCHERY_SCRIPTS_HELPER"
)

func init() {
	if os.Getenv(helperVariable) != "" && os.Getpid() == 1 {
		go func() {
			_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
			syscall.Exit(1)
		}()
		h := &helper{input: bufio.NewReaderSize(os.Stdin, streamBuffer/4), replies: gob.NewEncoder(os.Stdout), added: map[string]bool{}}
		h.serve()
		syscall.Exit(1)
	}
}

// A helper is the first process of the namespaces, and has the session's root
// as its own. So no path, whatever links it passes, leads to the host's files.
type helper struct {
	input   *bufio.Reader
	replies *gob.Encoder

	epoch, began time.Time
	files        *fakeroot.Supervisor
	added        map[string]bool // the paths that Add has written, and their directories
}

// serve answers requests until one fails.
func (h *helper) serve() {
	for requests := gob.NewDecoder(h.input); ; {
		var r request
		end := reply{Done: true}
		err := requests.Decode(&r)
		switch {
		case err != nil:
		case r.Enter != nil:
			err = h.enter(*r.Enter)
		case r.Add:
			err = h.extract()
		case r.Run != nil:
			end.Exit, err = h.run(r.Run)
		case r.Export:
			err = h.export()
		default:
			err = h.sweep(r.Sweep)
		}
		if err != nil {
			errno, _ := errors.AsType[syscall.Errno](err)
			end.Failure = &failure{err.Error(), errno}
		}
		if h.replies.Encode(end) != nil || err != nil {
			return
		}
	}
}

func (h *helper) sweep(patterns []string) error {
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		for _, match := range matches {
			if err == nil && !h.added[match] {
				err = os.RemoveAll(match)
			}
		}
		if err != nil {
			return fmt.Errorf("cannot remove %q: %w", pattern, err)
		}
	}
	return nil
}
