package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/internal/hint"
)

var globalMemoryStatus = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, _ uint32
	total     uint64
	_         [6]uint64
}

func physicalMemory() (int64, error) {
	status := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	if ok, _, err := globalMemoryStatus.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return 0, err
	}
	return int64(status.total), nil
}

func freeDisk(dir string) (int64, error) {
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(path, &free, nil, nil)
	return int64(free), err
}

// holdsDisks looks at the volume, and at the attributes that make Windows refuse a VHDX.
func holdsDisks(dir string) error {
	place, err := inspect(dir)
	if err != nil {
		return fmt.Errorf("cannot look at %s: %w", dir, err)
	}
	return place.check(dir)
}

// A place is a directory and its volume.
type place struct {
	driveType, volumeFlags, attributes uint32
	// isStore is false for a directory in which the store is yet to be made. A new
	// store inherits neither compression nor encryption.
	isStore bool
}

func inspect(dir string) (p place, err error) {
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return p, err
	}
	if p.attributes, err = windows.GetFileAttributes(path); err != nil {
		return p, err
	}
	volume := make([]uint16, windows.MAX_LONG_PATH)
	if err := windows.GetVolumePathName(path, &volume[0], uint32(len(volume))); err != nil {
		return p, err
	}
	_, err = os.Stat(filepath.Join(dir, "format"))
	p.isStore, p.driveType = err == nil, windows.GetDriveType(&volume[0])
	return p, windows.GetVolumeInformation(&volume[0], nil, 0, nil, nil, &p.volumeFlags, nil, 0)
}

func (p place) check(dir string) error {
	const move = `run: setx HATCHERY_HOME C:\hatchery (or another new directory on a local NTFS volume), and open a new terminal`
	switch {
	case p.driveType == windows.DRIVE_REMOTE:
		return hint.Wrap(fmt.Errorf("%s is on a network drive, which a VM cannot open", dir), move)
	case p.volumeFlags&windows.FILE_PERSISTENT_ACLS == 0:
		return hint.Wrap(fmt.Errorf("%s is on a volume without access lists, such as FAT", dir), move)
	case p.isStore && p.attributes&windows.FILE_ATTRIBUTE_COMPRESSED != 0:
		return hint.Wrap(fmt.Errorf("%s is compressed", dir), `run: compact /u /s:"%s"`, dir)
	case p.isStore && p.attributes&windows.FILE_ATTRIBUTE_ENCRYPTED != 0:
		return hint.Wrap(fmt.Errorf("%s is encrypted", dir), `run: cipher /d /s:"%s"`, dir)
	}
	return nil
}
