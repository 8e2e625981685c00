package doctor

import (
	"fmt"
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

// holdsDisks looks at the attributes that new files would inherit, and that
// make Windows refuse a VHDX.
func holdsDisks(dir string) error {
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	switch attributes, err := windows.GetFileAttributes(path); {
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", dir, err)
	case attributes&windows.FILE_ATTRIBUTE_COMPRESSED != 0:
		return hint.Wrap(fmt.Errorf("%s is compressed", dir), `run: compact /u /s:"%s"`, dir)
	case attributes&windows.FILE_ATTRIBUTE_ENCRYPTED != 0:
		return hint.Wrap(fmt.Errorf("%s is encrypted", dir), `run: cipher /d /s:"%s"`, dir)
	}
	return nil
}
