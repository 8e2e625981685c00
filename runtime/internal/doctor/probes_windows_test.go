package doctor

import (
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/internal/hint"
)

func TestPlacesForTheStore(t *testing.T) {
	const fixed, ntfs = windows.DRIVE_FIXED, windows.FILE_PERSISTENT_ACLS
	for p, fix := range map[place]string{
		{fixed, ntfs, 0, true}:                                  "",
		{fixed, ntfs, windows.FILE_ATTRIBUTE_COMPRESSED, false}: "",
		{fixed, ntfs, windows.FILE_ATTRIBUTE_COMPRESSED, true}:  `compact /u /s:"C:\a b"`,
		{fixed, ntfs, windows.FILE_ATTRIBUTE_ENCRYPTED, true}:   `cipher /d /s:"C:\a b"`,
		{windows.DRIVE_REMOTE, ntfs, 0, false}:                  "setx HATCHERY_HOME",
		{windows.DRIVE_REMOVABLE, 0, 0, false}:                  "setx HATCHERY_HOME",
	} {
		if err := p.check(`C:\a b`); (err == nil) != (fix == "") || !strings.Contains(hint.Of(err), fix) {
			t.Errorf("%+v: got %v (hint %q)", p, err, hint.Of(err))
		}
	}
}

func TestProbesReadThisWindows(t *testing.T) {
	dir := t.TempDir()
	if err := holdsDisks(dir); err != nil {
		t.Error(err)
	}
	if memory, err := physicalMemory(); err != nil || memory < 1<<28 {
		t.Errorf("memory: %d, %v", memory, err)
	}
	if free, err := freeDisk(dir); err != nil || free <= 0 {
		t.Errorf("free disk: %d, %v", free, err)
	}
}
