//go:build !linux || !amd64

package scripts

import (
	"errors"
	"runtime"

	"github.com/hatchery/hatchery/internal/hint"
)

// NewRunner returns an error: only Linux for x86-64 can run an image's programs.
func NewRunner(string) (Runner, error) {
	return nil, hint.Wrap(errors.New("cannot run the scripts of packages on "+runtime.GOOS+"/"+runtime.GOARCH),
		"build on Linux for x86-64, or in WSL")
}
