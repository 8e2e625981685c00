// Package initrd builds what a guest boots from.
package initrd

import (
	"context"
	"errors"

	"github.com/hatchery/hatchery/builder"
)

// Options say what to build from, and where to.
type Options struct {
	// Out is the directory for the results. It is created if need be.
	Out string
	// LockFile names the packages to use. If it is empty, the newest are.
	LockFile string
	// Suite is the release of the root filesystem.
	Suite string
	// Source is where packages come from.
	Source *builder.Source
}

// Build writes initrd.img and initrd.lock.json, and returns their paths.
func Build(ctx context.Context, opts Options) ([]string, error) { return nil, errors.ErrUnsupported }

// BuildKernel writes kernel, modules.img and kernel.lock.json, and returns their paths.
func BuildKernel(ctx context.Context, opts Options) ([]string, error) {
	return nil, errors.ErrUnsupported
}
