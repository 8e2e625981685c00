package hcs

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/Microsoft/go-winio/pkg/guid"
	"golang.org/x/sys/windows"
)

// A system is an open handle of a VM.
type system struct {
	// Calls share the lock and close takes it alone: closing a handle under a
	// call crashes the DLL.
	mu     sync.RWMutex
	handle uintptr
}

// properties is what the service reports of a VM.
type properties struct {
	ID        string `json:"Id"`
	RuntimeID string `json:"RuntimeId"`
	State     string
}

func createSystem(id string, document []byte) (*system, error) {
	s := new(system)
	_, err := operate("create the VM", func(operation uintptr) hresult {
		return status(hcsCreateComputeSystem.Call(uintptr(unsafe.Pointer(wide(id))), uintptr(unsafe.Pointer(wide(string(document)))),
			operation, 0, uintptr(unsafe.Pointer(&s.handle))))
	})
	if err != nil {
		s.close() // Even a failed creation can yield a handle.
		return nil, err
	}
	return s, nil
}

// call starts an operation whose function takes the VM and no options.
func (s *system) call(step string, proc *windows.LazyProc) (string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.handle == 0 {
		return "", failure(step, errNoSuchSystem, "")
	}
	return operate(step, func(operation uintptr) hresult { return status(proc.Call(s.handle, operation, 0)) })
}

// runtimeID returns the VM's address for Hyper-V sockets.
func (s *system) runtimeID() (guid.GUID, error) {
	result, err := s.call("read the VM's properties", hcsGetComputeSystemProperties)
	if err != nil {
		return guid.GUID{}, err
	}
	var (
		p  properties
		id guid.GUID
	)
	if err = json.Unmarshal([]byte(result), &p); err == nil {
		id, err = guid.FromString(p.RuntimeID)
	}
	if err != nil {
		return id, fmt.Errorf("cannot find the VM's RuntimeId in %q: %w", result, err)
	}
	return id, nil
}

func (s *system) start() error {
	_, err := s.call("start the VM", hcsStartComputeSystem)
	return err
}

func (s *system) terminate() error {
	_, err := s.call("stop the VM", hcsTerminateComputeSystem)
	return unlessGone(err)
}

// wait blocks until the VM ends, and returns the document that says how.
func (s *system) wait() (string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return await("wait for the VM's end", hcsWaitForComputeSystemExit, s.handle)
}

// close ends the VM too, if this is its last handle.
func (s *system) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handle != 0 {
		_, _, _ = hcsCloseComputeSystem.Call(s.handle) // It returns nothing.
		s.handle = 0
	}
}

func (hcs) Running(context.Context) ([]string, error) {
	if err := loadAPI(); err != nil {
		return nil, err
	}
	query := wide(`{"Owners":["` + owner + `"]}`)
	result, err := operate("list the VMs", func(operation uintptr) hresult {
		return status(hcsEnumerateComputeSystems.Call(uintptr(unsafe.Pointer(query)), operation))
	})
	if err != nil || result == "" {
		return nil, err
	}
	var systems []properties
	if err := json.Unmarshal([]byte(result), &systems); err != nil {
		return nil, fmt.Errorf("cannot read the list of VMs %q: %w", result, err)
	}
	var ids []string
	for _, p := range systems {
		if p.State != "Stopped" {
			ids = append(ids, strings.ToLower(p.ID))
		}
	}
	return ids, nil
}

// Stop may return when ctx ends, but the calls go on and keep their handle.
func (hcs) Stop(ctx context.Context, id string) error {
	if err := loadAPI(); err != nil {
		return err
	}
	stopped := make(chan error, 1)
	go func() { stopped <- stopSystem(id) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func stopSystem(id string) error {
	s := new(system)
	opened := status(hcsOpenComputeSystem.Call(uintptr(unsafe.Pointer(wide(id))), windows.GENERIC_ALL, uintptr(unsafe.Pointer(&s.handle))))
	if opened.failed() {
		return unlessGone(failure("open the VM", opened, ""))
	}
	defer s.close()
	if err := s.terminate(); err != nil {
		return err
	}
	_, err := s.wait()
	return unlessGone(err)
}
