package qemu

import (
	"context"
	"io"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

func (qemu) Start(context.Context, engine.Plan, io.Writer) (engine.VM, error) {
	return nil, hint.Wrap(errLinuxOnly, linuxOnlyFix)
}

func (qemu) Running(context.Context) ([]string, error) { return nil, nil }

func (qemu) Stop(context.Context, string) error { return nil }
