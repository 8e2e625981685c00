//go:build standin

package hcs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs/internal/standin"
)

func inject(t *testing.T, fault standin.Fault) {
	t.Helper()
	text, _ := json.Marshal(fault)
	if told := status(computecore.NewProc("StandInFail").Call(uintptr(unsafe.Pointer(wide(string(text)))))); told.failed() {
		t.Fatal(told)
	}
}

// audit returns the rules that were broken, and what is still held.
func audit(t *testing.T) string {
	t.Helper()
	report := make([]uint16, 8192)
	if told := status(computecore.NewProc("StandInAudit").Call(uintptr(unsafe.Pointer(&report[0])), uintptr(len(report)))); told.failed() {
		t.Fatal(told)
	}
	return windows.UTF16ToString(report)
}

// newPlan returns a plan whose files exist. The test fails unless, at its end,
// everything has been given back.
func newPlan(t *testing.T) engine.Plan {
	t.Helper()
	dir := t.TempDir()
	file := func(name string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	t.Cleanup(func() {
		if report := audit(t); report != "" {
			t.Error(report)
		}
	})
	return engine.Plan{
		ID: "0b1e55ed-0000-4000-8000-00000000000a", Kernel: file("kernel"), Initrd: file("initrd"), MemoryMB: 511, CPUs: 1,
		Disks: []engine.Disk{{Path: file("Zoë, 日本 😀.vhdx"), ReadOnly: true}, {Path: file("scratch.vhdx")}},
	}
}

// TestTheStandInNotices shows that a clean audit means something.
func TestTheStandInNotices(t *testing.T) {
	plan := newPlan(t)
	text, _ := New().Document(plan)
	withSystem := func(use func(*system)) func() {
		return func() {
			s, err := createSystem(plan.ID, text)
			if err != nil {
				t.Fatal(err)
			}
			defer s.close()
			use(s)
		}
	}
	raw := func(proc *windows.LazyProc, args ...uintptr) uintptr {
		result, _, _ := proc.Call(args...)
		return result
	}
	for complaint, misuse := range map[string]func(){
		"operation: never released":     func() { raw(hcsCreateOperation, 0, 0) },
		"operation: used, but not open": func() { raw(hcsCloseOperation, 8) },
		"never revoked":                 func() { _ = (&grants{id: plan.ID}).add(plan.Disks) },
		"Ownr is not in the schema":     func() { _, _ = createSystem(plan.ID, []byte(`{"Ownr":""}`)) },
		"before anybody listened":       withSystem(func(s *system) { _ = s.start() }),
		"without access": withSystem(func(s *system) {
			id, _ := s.runtimeID()
			if listener, err := listenHvsock(id, 0x4843); err == nil {
				defer listener.Close()
			}
			_ = s.start()
		}),
		"closed while a call uses it": withSystem(func(s *system) {
			raw(hcsGetComputeSystemProperties, s.handle, raw(hcsCreateOperation, 0, 0), 0)
		}),
		"result document: never released": withSystem(func(s *system) {
			var document *uint16
			operation := raw(hcsCreateOperation, 0, 0)
			raw(hcsGetComputeSystemProperties, s.handle, operation, 0)
			_, _, _ = hcsWaitForOperationResult.Call(operation, windows.INFINITE, uintptr(unsafe.Pointer(&document)))
		}),
	} {
		misuse()
		if report := audit(t); !strings.Contains(report, complaint) {
			t.Errorf("the audit lacks %q: %q", complaint, report)
		}
	}
}
