// Package hatchery is the root of a module that builds Linux guest images, and
// boots them as sandboxes for coding agents. To build images, start with the
// packages rootfs and initrd; to run them, with runtime/sandbox.
//
// This package only carries source code, because a package can embed nothing
// from above its own directory.
package hatchery

import (
	"embed"
	"io/fs"
)

//go:embed go.mod go.sum cmd/guest-agent initrd/agent internal
var agentSource embed.FS

// AgentSource returns a Go module in which ./cmd/guest-agent builds.
func AgentSource() fs.FS { return agentSource }
