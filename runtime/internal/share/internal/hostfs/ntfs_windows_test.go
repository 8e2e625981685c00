package hostfs

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func TestModeOf(t *testing.T) {
	const (
		reparse   = windows.FILE_ATTRIBUTE_REPARSE_POINT
		directory = windows.FILE_ATTRIBUTE_DIRECTORY
		tagCloud  = 0x9000601a
	)
	for name, c := range map[string]struct {
		attributes, tag uint32
		want            wire.Mode
	}{
		"junction":            {reparse | directory, windows.IO_REPARSE_TAG_MOUNT_POINT, wire.Link | 0o777},
		"symbolic link":       {reparse, windows.IO_REPARSE_TAG_SYMLINK, wire.Link | 0o777},
		"cloud file":          {reparse | windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS, tagCloud, wire.Regular | 0o644},
		"cloud folder":        {reparse | directory | windows.FILE_ATTRIBUTE_READONLY, tagCloud, wire.Directory | 0o755},
		"no tag, but EA size": {0, windows.IO_REPARSE_TAG_SYMLINK, wire.Regular | 0o644},
	} {
		if got := modeOf(c.attributes, c.tag); got != c.want {
			t.Errorf("%s: mode %o, want %o", name, got, c.want)
		}
	}
}

func TestLayouts(t *testing.T) {
	var r directoryRecord
	got := [4]uintptr{unsafe.Offsetof(r.Attributes), unsafe.Offsetof(r.FileID), unsafe.Offsetof(r.Name), unsafe.Sizeof(fileBasicInfo{})}
	if want := [4]uintptr{56, 96, 104, 40}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
