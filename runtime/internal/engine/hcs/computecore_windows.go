package hcs

import (
	"errors"
	"fmt"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/internal/hint"
)

// A system DLL is loaded from System32 only, never from beside the program or
// from the working directory, which a guest may be able to write to.
var computecore = windows.NewLazySystemDLL("computecore.dll")

var (
	hcsCreateOperation            = computecore.NewProc("HcsCreateOperation")
	hcsCloseOperation             = computecore.NewProc("HcsCloseOperation")
	hcsWaitForOperationResult     = computecore.NewProc("HcsWaitForOperationResult")
	hcsEnumerateComputeSystems    = computecore.NewProc("HcsEnumerateComputeSystems")
	hcsCreateComputeSystem        = computecore.NewProc("HcsCreateComputeSystem")
	hcsOpenComputeSystem          = computecore.NewProc("HcsOpenComputeSystem")
	hcsCloseComputeSystem         = computecore.NewProc("HcsCloseComputeSystem")
	hcsStartComputeSystem         = computecore.NewProc("HcsStartComputeSystem")
	hcsTerminateComputeSystem     = computecore.NewProc("HcsTerminateComputeSystem")
	hcsGetComputeSystemProperties = computecore.NewProc("HcsGetComputeSystemProperties")
	hcsWaitForComputeSystemExit   = computecore.NewProc("HcsWaitForComputeSystemExit")
	hcsGrantVMAccess              = computecore.NewProc("HcsGrantVmAccess")
	hcsRevokeVMAccess             = computecore.NewProc("HcsRevokeVmAccess")
)

// loadAPI must succeed before any call, since calling a missing function panics.
var loadAPI = sync.OnceValue(func() error {
	if err := computecore.Load(); err != nil {
		return hint.Wrap(fmt.Errorf("cannot load computecore.dll: %w", err), enablePlatform)
	}
	for _, proc := range []*windows.LazyProc{
		hcsCreateOperation, hcsCloseOperation, hcsWaitForOperationResult, hcsEnumerateComputeSystems,
		hcsCreateComputeSystem, hcsOpenComputeSystem, hcsCloseComputeSystem, hcsStartComputeSystem,
		hcsTerminateComputeSystem, hcsGetComputeSystemProperties, hcsWaitForComputeSystemExit,
		hcsGrantVMAccess, hcsRevokeVMAccess,
	} {
		if proc.Find() != nil {
			return hint.Wrap(fmt.Errorf("cannot use computecore.dll: it lacks %s", proc.Name), upgradeWindows)
		}
	}
	return nil
})

// status picks the HRESULT from what a call returns.
func status(result, _ uintptr, _ error) hresult { return hresult(result) }

// wide converts text for a call. Text that holds a NUL becomes a null pointer,
// which every call refuses.
func wide(text string) *uint16 {
	pointer, _ := windows.UTF16PtrFromString(text)
	return pointer
}

// operate makes one asynchronous call, and returns its result document. It
// takes no context: an operation cannot be cancelled, and its handles must stay
// open until it ends.
func operate(step string, begin func(operation uintptr) hresult) (string, error) {
	operation, _, _ := hcsCreateOperation.Call(0, 0)
	if operation == 0 {
		return "", failure(step, errNoResources, "")
	}
	defer hcsCloseOperation.Call(operation) //nolint:errcheck // It returns nothing.
	if begun := begin(operation); begun.failed() && begun != errPending {
		return "", failure(step, begun, "")
	}
	return await(step, hcsWaitForOperationResult, operation)
}

// await calls one of the two functions that wait on a handle, until there is a verdict.
func await(step string, wait *windows.LazyProc, handle uintptr) (string, error) {
	for {
		var document *uint16
		verdict := status(wait.Call(handle, windows.INFINITE, uintptr(unsafe.Pointer(&document))))
		result := windows.UTF16PtrToString(document)
		_, _ = windows.LocalFree(windows.Handle(unsafe.Pointer(document))) // It accepts null.
		if verdict != errTimeout && verdict != errPending {
			return result, failure(step, verdict, result)
		}
		time.Sleep(retryPause)
	}
}

// retryPause separates two attempts at something that is not ready.
const retryPause = 50 * time.Millisecond

// unlessGone drops the errors that only say that a VM is not running.
func unlessGone(err error) error {
	if errors.Is(err, errNoSuchSystem) || errors.Is(err, errAlreadyStopped) || errors.Is(err, errInvalidState) {
		return nil
	}
	return err
}
