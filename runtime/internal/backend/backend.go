// Package backend finds an engine by its name.
package backend

import (
	"fmt"
	"runtime"

	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs"
	"github.com/hatchery/hatchery/runtime/internal/engine/qemu"
)

// Native returns the engine that can start guests on this operating system.
func Native() engine.Engine {
	if runtime.GOOS == "windows" {
		return hcs.New()
	}
	return qemu.New()
}

// Named returns that engine, or the native one for "". Any engine can plan on
// any system.
func Named(name string) (engine.Engine, error) {
	switch name {
	case "":
		return Native(), nil
	case "hcs":
		return hcs.New(), nil
	case "qemu":
		return qemu.New(), nil
	}
	return nil, fmt.Errorf("there is no engine %q: use hcs or qemu", name)
}
