package volume

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// openExclusive opens a volume for writing, and keeps VMs from it until it is
// closed, by sharing it with readers only.
func openExclusive(path string) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	h, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE, windows.FILE_SHARE_READ,
		nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, explain(err)
	}
	return os.NewFile(uintptr(h), path), nil
}

func isBusy(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

// beforeReplace closes the volume, since Windows replaces no open file. If a VM
// opens it in between, the replacement fails for the same reason.
func beforeReplace(f *os.File) error { return f.Close() }
