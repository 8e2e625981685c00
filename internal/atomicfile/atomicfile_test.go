package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "image")
	if err := WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	err := Write(path, 0o644, func(f *os.File) error {
		_, _ = f.WriteString("half")
		return io.ErrShortWrite
	})
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("Write = %v, want the error of fill", err)
	}
	got, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if string(got) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q among %d entries, want it alone and unchanged", got, len(entries))
	}
}

func TestWriteRemovesOnlyWhatAKilledWriteLeft(t *testing.T) {
	dir, old := t.TempDir(), time.Now().Add(-time.Hour)
	for name, modified := range map[string]time.Time{".image.A.partial": old, ".image.B.partial": time.Now(), ".image.swp": old, "other.partial": old} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.WriteFile(path, nil, 0o644), os.Chtimes(path, modified, modified)); err != nil {
			t.Fatal(err)
		}
	}
	err := WriteFile(filepath.Join(dir, "image"), nil, 0o644)
	left, _ := fs.Glob(os.DirFS(dir), "*")
	if want := []string{".image.B.partial", ".image.swp", "image", "other.partial"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("got %q and %v, want %q", left, err, want)
	}
}
