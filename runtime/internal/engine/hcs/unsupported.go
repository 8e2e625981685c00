//go:build !windows

package hcs

import (
	"context"
	"errors"
	"io"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/doctor"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

const useQEMU = `remove "backend: hcs" from the config, or make it "backend: qemu"`

// userSID stands in a plan where Windows would have the user's identifier.
func userSID() (string, error) { return "USER-SID", nil }

// hostKernel supposes a Windows host with WSL.
func hostKernel() string { return wslKernel() }

func checkStaged() error { return nil }

func (hcs) Check(context.Context) []doctor.Result {
	return []doctor.Result{doctor.Fail("windows", "the hcs engine runs only on Windows", useQEMU)}
}

func (hcs) Start(context.Context, engine.Plan, io.Writer) (engine.VM, error) {
	return nil, hint.Wrap(errors.New("cannot start the VM: the hcs engine runs only on Windows"), useQEMU)
}

func (hcs) Running(context.Context) ([]string, error) { return nil, nil }

func (hcs) Stop(context.Context, string) error { return nil }
