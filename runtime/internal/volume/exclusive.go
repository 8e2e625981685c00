package volume

import (
	"errors"
	"io/fs"

	"github.com/hatchery/hatchery/internal/hint"
)

// ErrInUse means that a VM, or another command, has the volume open.
var ErrInUse = errors.New("it is in use")

// explain words an error of opening a volume, whose path the caller adds.
func explain(err error) error {
	if isBusy(err) {
		return hint.Wrap(ErrInUse, "stop the guest first")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
