//go:build linux

// Package serve holds what the agent's two servers, process 1 and the
// session, do alike.
package serve

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/protocol"
)

// Reply answers a request with its outcome, and reports whether the stream
// can go on to what follows a success.
func Reply(stream io.Writer, outcome error) bool {
	var reply protocol.Reply
	if outcome != nil {
		reply.Error = fmt.Sprintf("%.4000v", outcome)
	}
	return protocol.Send(stream, protocol.KindReply, reply) == nil && outcome == nil
}

// A Filesystem is something to mount.
type Filesystem struct {
	Source, Target, Type string
	Flags                uintptr
	Options              string
}

// The kernel's own filesystems, which both the initramfs and the root need.
var (
	Proc = Filesystem{"proc", "/proc", "proc", unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC, ""}
	Sys  = Filesystem{"sysfs", "/sys", "sysfs", unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC, ""}
	Dev  = Filesystem{"devtmpfs", "/dev", "devtmpfs", unix.MS_NOSUID, ""}
)

// Mount mounts each filesystem in turn, making its directory if need be.
func Mount(filesystems ...Filesystem) error {
	for _, fs := range filesystems {
		if err := os.MkdirAll(fs.Target, 0o755); err != nil {
			return fmt.Errorf("cannot make the mount point: %w", err)
		}
		if err := unix.Mount(fs.Source, fs.Target, fs.Type, fs.Flags, fs.Options); err != nil {
			return fmt.Errorf("cannot mount %s on %s: %w", fs.Source, fs.Target, err)
		}
	}
	return nil
}
