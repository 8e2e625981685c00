//go:build linux

package boot

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/protocol"
)

// OpenShrimpRole is the argument of the process that serves OpenShrimp's host.
const OpenShrimpRole = "openshrimp"

// serveOpenShrimp is process 1 when our runtime did not boot the guest. It
// keeps the control server running, and reaps what its commands leave behind.
func serveOpenShrimp() error {
	// WSL's kernel needs no modules, but ours may have been chosen instead.
	drivers := protocol.ModulesHyperV
	if devices, _ := filepath.Glob("/sys/bus/virtio/devices/*"); len(devices) > 0 {
		drivers = protocol.ModulesVirtio
	}
	if err := loadModules(drivers, protocol.ModulesCommon, protocol.ModulesLoopback); err != nil {
		return err
	}
	for ; ; time.Sleep(time.Second) {
		server, err := syscall.ForkExec("/init", []string{"hatchery", OpenShrimpRole}, &syscall.ProcAttr{
			Files: []uintptr{os.Stdin.Fd(), os.Stdout.Fd(), os.Stderr.Fd()},
		})
		for pid := 0; pid != server && (err == nil || errors.Is(err, unix.EINTR)); {
			pid, err = unix.Wait4(-1, nil, 0, nil)
		}
		if err != nil {
			return err
		}
		log.Print("the control server has ended, and will be started again")
	}
}
