//go:build linux && amd64

package fakeroot

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// An identity is the credentials of a process. The zero value is root's.
type identity struct {
	uid, gid  ids
	groups    []uint32
	keepsCaps bool // PR_SET_KEEPCAPS, which lasts until the next exec
}

// ids are the four user ids, or the four group ids, of credentials(7).
type ids struct{ real, effective, saved, fs uint32 }

func (who identity) privileged() bool { return who.uid.effective == 0 || who.keepsCaps }

// tag records a process's position in [Supervisor.identities] as its limit on
// file locks. Linux ignores that limit, but passes it on exactly as it does
// credentials, so forks, orphans and reused process ids need no tracking.
func tag(pid int, position uint64) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit); err != nil {
		return err
	}
	limit.Cur = position
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
}

func (c *call) identity() (identity, error) {
	if !c.fakeIDs {
		status, err := c.status()
		return status.identity, err
	}
	var limit unix.Rlimit
	if len(c.identities) > 1 {
		if err := unix.Prlimit(int(c.PID), unix.RLIMIT_LOCKS, nil, &limit); err != nil {
			return identity{}, err
		}
	}
	if limit.Cur >= uint64(len(c.identities)) {
		return identity{}, fmt.Errorf("process %d has lost its identity", c.PID)
	}
	return c.identities[limit.Cur], nil
}

// become gives the caller the identity that change makes of its present one.
func (c *call) become(change func(*identity) error) error {
	who, err := c.identity()
	if err == nil {
		err = change(&who)
	}
	if err != nil {
		return err
	}
	c.identities = append(c.identities, who)
	return tag(int(c.PID), uint64(len(c.identities)-1))
}

// processStatus is what the kernel knows of the caller.
type processStatus struct {
	identity
	umask uint32
}

func (c *call) status() (status processStatus, err error) {
	text, err := os.ReadFile(c.procDir() + "/status")
	if err != nil {
		return status, unix.ESRCH
	}
	for line := range strings.Lines(string(text)) {
		switch name, value, _ := strings.Cut(line, ":"); name {
		case "Umask":
			_, err = fmt.Sscanf(value, "%o", &status.umask)
		case "Uid":
			err = status.uid.scan(value)
		case "Gid":
			err = status.gid.scan(value)
		}
		if err != nil {
			return status, fmt.Errorf("cannot read %q: %w", line, err)
		}
	}
	return status, nil
}

func (i *ids) scan(text string) error {
	_, err := fmt.Sscan(text, &i.real, &i.effective, &i.saved, &i.fs)
	return err
}
