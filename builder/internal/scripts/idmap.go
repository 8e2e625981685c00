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

// idMaps returns the ids of a new namespace. The host's root maps every id to
// itself. Anyone else, a container's root included, maps only their own, and
// has the others faked.
func idMaps() (uids, gids []syscall.SysProcIDMap, fakeIDs bool) {
	if os.Geteuid() == 0 && maySetIDs() && hasAllIDs("uid_map") && hasAllIDs("gid_map") {
		all := []syscall.SysProcIDMap{{Size: allIDs}}
		return all, all, false
	}
	return []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}, true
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
