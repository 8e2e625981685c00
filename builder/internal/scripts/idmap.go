//go:build linux && amd64

package scripts

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// allIDs is how many ids there are, since the last one means "none".
const allIDs = 1<<32 - 1

// idMap maps the caller's own id to root, or else every id to itself.
func idMap(own int, onlyOwn bool) []syscall.SysProcIDMap {
	if onlyOwn {
		return []syscall.SysProcIDMap{{HostID: own, Size: 1}}
	}
	return []syscall.SysProcIDMap{{Size: allIDs}}
}

// isHostRoot reports whether this process can map every id. The root of a
// rootless container cannot.
func isHostRoot() bool {
	return os.Geteuid() == 0 && maySetIDs() && hasAllIDs("uid_map") && hasAllIDs("gid_map")
}

func hasAllIDs(file string) bool {
	text, _ := os.ReadFile("/proc/self/" + file)
	return strings.Join(strings.Fields(string(text)), " ") == fmt.Sprint(0, 0, allIDs)
}

func maySetIDs() bool {
	const needed = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&needed == needed
}
