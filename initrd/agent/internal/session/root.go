//go:build linux

package session

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/disk"
	"github.com/hatchery/hatchery/initrd/agent/internal/serve"
	"github.com/hatchery/hatchery/internal/protocol"
)

const newRoot = "/overlay"

var systemMounts = []serve.Filesystem{
	serve.Proc,
	serve.Sys,
	serve.Dev,
	{Source: "devpts", Target: "/dev/pts", Type: "devpts", Flags: unix.MS_NOSUID | unix.MS_NOEXEC, Options: "gid=5,mode=620,ptmxmode=666"},
	{Source: "tmpfs", Target: "/dev/shm", Type: "tmpfs", Flags: unix.MS_NOSUID | unix.MS_NODEV},
	{Source: "tmpfs", Target: "/run", Type: "tmpfs", Flags: unix.MS_NOSUID | unix.MS_NODEV, Options: "mode=755"},
	{Source: "cgroup2", Target: "/sys/fs/cgroup", Type: "cgroup2", Flags: unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC},
}

// enterRoot mounts the overlay and makes it this process's root.
func enterRoot(root protocol.Root) error {
	if err := mountOverlay(root); err != nil {
		return err
	}
	for _, fs := range systemMounts {
		fs.Target = newRoot + fs.Target
		if err := serve.Mount(fs); err != nil {
			return err
		}
	}
	if err := cmp.Or(lend("/init", protocol.AgentPath), lend("/bin/busybox", protocol.BusyboxPath)); err != nil {
		return err
	}
	// A plain chroot would deny commands user namespaces, which browsers need.
	if err := cmp.Or(unix.Chdir(newRoot), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."), unix.Chdir("/")); err != nil {
		return fmt.Errorf("cannot move into the root: %w", err)
	}
	return furnish(root)
}

func mountOverlay(root protocol.Root) error {
	lower, err := mountDisk(root.Template, unix.MS_RDONLY)
	if err != nil {
		return err
	}
	for _, lun := range root.Layers {
		layer, err := mountDisk(lun, unix.MS_RDONLY)
		if err != nil {
			return err
		}
		lower = layer + "/upper:" + lower
	}
	upper, err := mountDisk(root.Upper, 0)
	if err != nil {
		return err
	}
	if err := cmp.Or(os.Mkdir(upper+"/upper", 0o755), os.Mkdir(upper+"/work", 0o755)); err != nil {
		return err
	}
	// Without redirect_dir, renaming a directory of the image fails with EXDEV.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/work,redirect_dir=on,index=off", lower, upper)
	if root.Volatile {
		options += ",volatile"
	}
	return serve.Mount(serve.Filesystem{Source: "overlay", Target: newRoot, Type: "overlay", Flags: unix.MS_NOATIME, Options: options})
}

func mountDisk(lun int, flags uintptr) (string, error) {
	device, err := disk.ByLUN(lun)
	if err != nil {
		return "", err
	}
	dir := "/disks/" + strconv.Itoa(lun)
	return dir, serve.Mount(serve.Filesystem{Source: device, Target: dir, Type: "ext4", Flags: flags | unix.MS_NOATIME})
}

// lend shows a program of the initramfs at path in the root.
func lend(program, path string) error {
	path = newRoot + path
	err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o755), unix.Mount(program, path, "", unix.MS_BIND, ""))
	if err != nil {
		return fmt.Errorf("cannot bring %s into the root: %w", program, err)
	}
	return nil
}
