package hcs

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// grants are the files that a VM's own account has been allowed to open.
type grants struct {
	id    string
	paths []string
}

func (g *grants) add(disks []engine.Disk) error {
	for _, disk := range disks {
		if err := g.edit("give the VM access to ", hcsGrantVMAccess, disk.Path); err != nil {
			return err
		}
		g.paths = append(g.paths, disk.Path)
	}
	return nil
}

func (g *grants) revoke() (err error) {
	for _, path := range g.paths {
		err = errors.Join(err, g.edit("end the VM's access to ", hcsRevokeVMAccess, path))
	}
	g.paths = nil
	return err
}

// edit changes a file's access list, in turn with our other processes: guests
// share templates, and of two edits at once one could be lost.
func (g *grants) edit(step string, proc *windows.LazyProc, path string) error {
	runtime.LockOSThread() // A mutex belongs to the thread that took it.
	defer runtime.UnlockOSThread()
	// The mutex is out of reach if an elevated process made it. The rare race is
	// then better than no boot.
	if mutex, _ := windows.CreateMutex(nil, false, wide(`Local\hatchery-grants`)); mutex != 0 {
		defer windows.CloseHandle(mutex) //nolint:errcheck // The handle is valid.
		if _, err := windows.WaitForSingleObject(mutex, windows.INFINITE); err != nil {
			return fmt.Errorf("cannot %s%s: %w", step, path, err)
		}
		defer windows.ReleaseMutex(mutex) //nolint:errcheck // This thread owns it.
	}
	return failure(step+path, status(proc.Call(uintptr(unsafe.Pointer(wide(g.id))), uintptr(unsafe.Pointer(wide(path))))), "")
}
