package imagefs

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hatchery/hatchery/rootfs"
)

func TestOpen(t *testing.T) {
	files := fstest.MapFS{
		"usr/share/a.js": {Data: []byte(strings.Repeat("line\n", 30_000))},
		"empty":          {},
		"large":          {Data: make([]byte, maxFile+1)},
	}
	source, image := t.TempDir(), filepath.Join(t.TempDir(), "root.vhdx")
	if err := os.CopyFS(source, files); err != nil {
		t.Fatal(err)
	}
	if err := rootfs.Pack(t.Context(), rootfs.PackOptions{Source: source, Out: image, Size: 64 << 20}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"usr/share/a.js", "empty"} {
		if got, err := fs.ReadFile(FS(image), name); err != nil || string(got) != string(files[name].Data) {
			t.Errorf("%s: got %d bytes and %v", name, len(got), err)
		}
	}
	for _, name := range []string{"large", "usr", "missing", "usr/../empty", "/empty"} {
		if _, err := fs.ReadFile(FS(image), name); err == nil {
			t.Errorf("%s could be read", name)
		}
	}
}
