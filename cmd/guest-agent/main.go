//go:build linux

// Guest-agent is the first process of a Hatchery guest. It is /init in the
// initramfs that imgbuild makes, and is of no use on a host.
package main

import (
	"os"

	"github.com/hatchery/hatchery/initrd/agent"
)

func main() { os.Exit(agent.Main()) }
