package store

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func TestTheStoreLiesInLocalAppData(t *testing.T) {
	local := t.TempDir()
	t.Setenv("HATCHERY_HOME", "")
	t.Setenv("LOCALAPPDATA", local)
	if s, err := Open(""); err != nil || s.Dir != filepath.Join(local, "hatchery") {
		t.Errorf("got %q, %v", s.Dir, err)
	}
}

func TestOtherUsersCannotOpenTheStore(t *testing.T) {
	s := Store{filepath.Join(t.TempDir(), "a", "store")}
	if err := s.Create(); err != nil {
		t.Fatal(err)
	}
	descriptor, err := windows.GetNamedSecurityInfo(s.Dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		t.Fatal(err)
	}
	// The text abbreviates the built-in administrator's identifier.
	text := strings.Replace(descriptor.String(), userID(), "LA", 1)
	if !strings.HasPrefix(text, "D:P") || !strings.HasSuffix(text, "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;LA)") || strings.Count(text, "(") != 3 {
		t.Errorf("the store's access list is %s", descriptor)
	}
}

func TestFilesInheritNoCompressionOrEncryption(t *testing.T) {
	const special = windows.FILE_ATTRIBUTE_COMPRESSED | windows.FILE_ATTRIBUTE_ENCRYPTED | windows.FILE_ATTRIBUTE_SPARSE_FILE
	isSpecial := func(path string) bool {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return info.Sys().(*syscall.Win32FileAttributeData).FileAttributes&special != 0
	}
	for program, flag := range map[string]string{"compact": "/c", "cipher": "/e"} {
		parent := t.TempDir()
		if out, err := exec.Command(program, flag, parent).CombinedOutput(); !isSpecial(parent) {
			t.Fatalf("%s %s had no effect: %v\n%s", program, flag, err, out)
		}
		s := Store{filepath.Join(parent, "store")}
		if err := s.Create(); err != nil {
			t.Fatal(err)
		}
		if isSpecial(s.path("format")) {
			t.Errorf("a file in the store inherited the effect of %s %s", program, flag)
		}
	}
}
