//go:build linux

// Package disk finds the guest's disks. They appear late, and in any order,
// so it never guesses a device's name.
package disk

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	patience = 30 * time.Second
	interval = 10 * time.Millisecond
)

// await calls look until it finds something, or patience runs out.
func await(look func() bool) bool {
	for end := time.Now().Add(patience); !look(); time.Sleep(interval) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

// devices returns the nodes of the block devices that match sysfs patterns.
func devices(patterns ...string) (nodes []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // the patterns are sound
		for _, match := range matches {
			nodes = append(nodes, "/dev/"+filepath.Base(match))
		}
	}
	return nodes
}

func all() []string { return devices("/sys/block/sd*", "/sys/block/vd*") }

func find(candidates func() []string, fits func(node string) bool) (found string, ok bool) {
	ok = await(func() bool {
		for _, found = range candidates() {
			if fits(found) {
				return true
			}
		}
		return false
	})
	return found, ok
}

// ByLUN waits for the SCSI disk at that LUN, and returns its device.
func ByLUN(lun int) (string, error) {
	node, ok := find(
		func() []string { return devices(fmt.Sprintf("/sys/bus/scsi/devices/*:0:0:%d/block/*", lun)) },
		func(node string) bool { return opens(node, 0) })
	if !ok {
		return "", fmt.Errorf("no disk appeared at LUN %d", lun)
	}
	return node, nil
}

// ByLabel waits for the disk that is one ext4 filesystem of that label.
func ByLabel(label string) (string, error) {
	node, ok := find(all, func(node string) bool { return hasLabel(node, label) })
	if !ok {
		return "", fmt.Errorf("no disk with the label %q appeared", label)
	}
	return node, nil
}

// superblock is as much of ext4's as names and measures the filesystem.
type superblock struct {
	_      [1024 + 4]byte
	Blocks uint32
	_      [48]byte
	Magic  uint16
	_      [62]byte
	Label  [16]byte
}

// read returns a device's superblock, and its size in bytes.
func read(node string) (super superblock, size int64, err error) {
	device, err := os.Open(node)
	if err != nil {
		return super, 0, err
	}
	defer device.Close()
	if err = binary.Read(device, binary.LittleEndian, &super); err == nil {
		size, err = device.Seek(0, io.SeekEnd)
	}
	return super, size, err
}

func hasLabel(node, label string) bool {
	super, _, err := read(node)
	return err == nil && super.Magic == unix.EXT4_SUPER_MAGIC && unix.ByteSliceToString(super.Label[:]) == label
}

// Blocks returns how many blocks of 4 KiB a volume's filesystem has, and how
// many its disk has room for.
func Blocks(node string) (has, room uint64, err error) {
	super, size, err := read(node)
	return uint64(super.Blocks), uint64(size) / 4096, err
}

// AwaitReleased waits until no disk is mounted any more. The kernel grants an
// exclusive open only then.
func AwaitReleased() error {
	for _, node := range all() {
		if !await(func() bool { return opens(node, os.O_EXCL) }) {
			return fmt.Errorf("%s is still in use", node)
		}
	}
	return nil
}

func opens(node string, flags int) bool {
	device, err := os.OpenFile(node, os.O_RDONLY|flags, 0)
	return err == nil && device.Close() == nil
}
