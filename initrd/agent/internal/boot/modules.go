//go:build linux

package boot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/protocol"
)

// modulesFor returns what the hypervisor of that link needs.
func modulesFor(transport string) []protocol.ModuleList {
	switch transport {
	case protocol.LinkVsock:
		return []protocol.ModuleList{protocol.ModulesHyperV, protocol.ModulesCommon}
	case protocol.LinkLoopback:
		return []protocol.ModuleList{protocol.ModulesVirtio, protocol.ModulesCommon, protocol.ModulesLoopback}
	}
	return []protocol.ModuleList{protocol.ModulesVirtio, protocol.ModulesCommon}
}

// loadModules does nothing unless modules were supplied for this very kernel.
// One that comes without them has its drivers built in.
func loadModules(lists ...protocol.ModuleList) error {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return err
	}
	dir := filepath.Join("/", protocol.ModuleDir, unix.ByteSliceToString(system.Release[:]))
	for _, list := range lists {
		names, err := os.ReadFile(filepath.Join(dir, string(list)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for name := range strings.FieldsSeq(string(names)) {
			if err := loadModule(filepath.Join(dir, name)); err != nil {
				return fmt.Errorf("cannot load the module %s: %w", name, err)
			}
		}
	}
	return nil
}

func loadModule(path string) error {
	module, err := os.Open(path)
	if err != nil {
		return err
	}
	defer module.Close()
	// ENODEV is a driver's way to say that it is for other hardware.
	err = unix.FinitModule(int(module.Fd()), "", 0)
	if errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENODEV) {
		return nil
	}
	return err
}
