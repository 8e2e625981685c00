package hcs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFindsWSLAndTheUsersOwnStagedInitrd(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("ProgramFiles", dir)
	t.Setenv("ProgramData", dir)
	if kernel := New().Capabilities().HostKernel; kernel != "" {
		t.Errorf("without WSL, the host's kernel is %q", kernel)
	}
	kernel, initrd := filepath.Join(dir, "WSL", "tools", "kernel"), filepath.Join(dir, "Hatchery", "initrd.img")
	for _, path := range []string{kernel, initrd} {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got := New().Capabilities(); got.HostKernel != kernel || got.StagedInitrd != initrd {
		t.Errorf("got %+v", got)
	}
}
