package inuse

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

func TestWaitsForAScanner(t *testing.T) {
	read := func(with func(string) ([]byte, error)) func(string) error {
		return func(path string) error {
			_, err := with(path)
			return err
		}
	}
	replace := func(with func(from, to string) error) func(string) error {
		return func(path string) error { return with(path+".new", path) }
	}
	removeDir := func(with func(string) error) func(string) error {
		return func(path string) error { return with(filepath.Dir(path)) }
	}
	for name, c := range map[string]struct{ plain, patient func(path string) error }{
		"Rename":    {replace(os.Rename), replace(Rename)},
		"RemoveAll": {removeDir(os.RemoveAll), removeDir(RemoveAll)},
		"ReadFile":  {read(os.ReadFile), read(ReadFile)},
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path+".new", nil, 0o600); err != nil {
			t.Fatal(err)
		}
		const shareNothing = 0
		scanner, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_READ, shareNothing, nil, windows.CREATE_NEW, 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		if c.plain(path) == nil {
			t.Errorf("os.%s is not in need of this package", name)
		}
		time.AfterFunc(100*time.Millisecond, func() { _ = windows.Close(scanner) })
		if err := c.patient(path); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
