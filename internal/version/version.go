// Package version says which release of Hatchery is running.
package version

import "runtime/debug"

// stamped is set by the linker in a released binary.
var stamped string

// String returns the stamped release, else the module version that the go
// command recorded, else "devel".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
