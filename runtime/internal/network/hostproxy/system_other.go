//go:build !windows

package hostproxy

import "net/url"

// System is the [Finder] of the operating system's settings. Here there are
// none beyond the environment.
func System(string, uint16) *url.URL { return nil }
