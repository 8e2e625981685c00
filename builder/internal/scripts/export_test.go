//go:build linux && amd64

package scripts

// Runners returns, by name, the ways in which this user can run programs.
func Runners(work string) map[string]Runner {
	runners := map[string]Runner{"faked ids": namespaces{work, true}}
	if isHostRoot() {
		runners["real ids"] = namespaces{work, false}
	}
	return runners
}
