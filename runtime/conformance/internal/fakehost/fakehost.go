// Package fakehost puts the supervisors of a test binary in a fake world.
//
// A supervisor takes over its process while package sandbox is initialised.
// This package is initialised earlier only because its path sorts first and it
// needs nothing that sandbox does not, so tests check [Installed].
package fakehost

import (
	"os"

	"github.com/hatchery/hatchery/runtime/internal/network"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet/world"
)

// Variable names the world's file.
const Variable = "HATCHERY_TEST_WORLD"

func init() {
	if path := os.Getenv(Variable); path != "" {
		w := world.Open(path)
		network.System = network.Host{Dial: w.Dial, Resolver: w, Addresses: w.Addresses, Getenv: os.Getenv}
		_ = os.WriteFile(path+".installed", nil, 0o600) // if not, Installed says no
	}
}

// Installed reports whether a process has entered the world at path.
func Installed(path string) bool {
	_, err := os.Stat(path + ".installed")
	return err == nil
}
