//go:build linux

package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/disk"
	"github.com/hatchery/hatchery/initrd/agent/internal/serve"
	"github.com/hatchery/hatchery/internal/protocol"
)

// A volume keeps the user's files in the directory "data", which hides
// lost+found from them. Its first content is gathered in "seed" and then
// renamed, so a boot that dies half-way starts that again.
const (
	dataDir = "/data"
	seedDir = "/seed"
)

// ioctlResize is EXT4_IOC_RESIZE_FS, which takes the new count of blocks.
const ioctlResize = 0x40086610

func mountVolume(volume protocol.Volume) error {
	device, err := disk.ByLabel(volume.Label)
	if err != nil {
		return err
	}
	top := "/run/hatchery/" + volume.Label
	if err := serve.Mount(serve.Filesystem{Source: device, Target: top, Type: "ext4", Flags: unix.MS_RELATIME}); err != nil {
		return err
	}
	if err := grow(top, device); err != nil {
		return fmt.Errorf("cannot grow the filesystem: %w", err)
	}
	existed, err := makeMountPoint(volume.Path)
	if err != nil {
		return err
	}
	if _, err = os.Stat(top + dataDir); errors.Is(err, fs.ErrNotExist) {
		err = seed(top, volume.Path, existed && !volume.Empty)
	}
	if err != nil {
		return err
	}
	if err := serve.Mount(serve.Filesystem{Source: top + dataDir, Target: volume.Path, Flags: unix.MS_BIND}); err != nil {
		return err
	}
	return cmp.Or(unix.Unmount(top, 0), os.Remove(top))
}

// grow makes the filesystem fill its disk. Asked needlessly, the kernel would
// warn of each backup superblock that a volume leaves blank.
func grow(top, device string) error {
	has, blocks, err := disk.Blocks(device)
	if err != nil || has >= blocks {
		return err
	}
	dir, err := os.Open(top)
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, dir.Fd(), ioctlResize, uintptr(unsafe.Pointer(&blocks))); errno != 0 {
		return errno
	}
	return nil
}

// makeMountPoint gives each directory that it makes the owner of the one
// above, so that a volume deep in a home leaves the home its user's.
func makeMountPoint(path string) (existed bool, err error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return true, errors.New("it is a file, and only directories can persist")
	} else if !errors.Is(err, fs.ErrNotExist) {
		return true, err
	}
	parent := filepath.Dir(path)
	if _, err := makeMountPoint(parent); err != nil {
		return false, err
	}
	info, err := os.Stat(parent)
	if err != nil {
		return false, err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return false, cmp.Or(os.Mkdir(path, 0o755), os.Chown(path, int(owner.Uid), int(owner.Gid)))
}

func seed(top, path string, copyContent bool) error {
	if err := os.RemoveAll(top + seedDir); err != nil {
		return err
	}
	if copyContent {
		out, err := exec.Command(protocol.BusyboxPath, "cp", "-a", path+"/.", top+seedDir).CombinedOutput()
		if err != nil {
			return fmt.Errorf("cannot copy the present content: %w: %s", err, out)
		}
	} else if err := cmp.Or(os.Mkdir(top+seedDir, 0o755), os.Chown(top+seedDir, protocol.UserID, protocol.UserID)); err != nil {
		return err
	}
	dir, err := os.Open(top)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Syncfs(int(dir.Fd())); err != nil {
		return err
	}
	return os.Rename(top+seedDir, top+dataDir)
}
