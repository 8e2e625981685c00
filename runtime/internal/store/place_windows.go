package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// userDataDir is LOCALAPPDATA, which does not roam.
func userDataDir() (string, error) { return os.UserCacheDir() }

// makePrivateDir makes the store's directory, and decides what its files inherit.
func makePrivateDir(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	entries, err := os.ReadDir(dir)
	// A directory with other things in it keeps the access that its owner gave it.
	if err == nil && len(entries) == 0 {
		err = restrict(dir)
	}
	if err != nil {
		return err
	}
	return storePlainly(dir)
}

// restrict gives dir the access list of a user's profile. Elsewhere, as at the
// top of a second drive, every local user could by default change the store.
func restrict(dir string) error {
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;" + userID() + ")")
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err == nil {
		err = windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT,
			windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
	}
	return os.NewSyscallError("restricting "+dir, err)
}

// storePlainly keeps new files in dir from inheriting NTFS's compression or
// encryption, with which Windows refuses a VHDX. No file is sparse unless its
// writer asks for that, and ours never do.
func storePlainly(dir string) error {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	switch attributes, err := windows.GetFileAttributes(name); {
	case err != nil:
		return os.NewSyscallError("reading the attributes of "+dir, err)
	case attributes&windows.FILE_ATTRIBUTE_COMPRESSED != 0:
		return os.NewSyscallError("turning off compression in "+dir, uncompress(name))
	case attributes&windows.FILE_ATTRIBUTE_ENCRYPTED != 0:
		return os.NewSyscallError("turning off encryption in "+dir, decrypt(name))
	}
	return nil
}

func uncompress(dir *uint16) error {
	handle, err := windows.CreateFile(dir, windows.GENERIC_READ|windows.GENERIC_WRITE, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE,
		nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	defer windows.Close(handle)
	var formatNone [2]byte
	return windows.DeviceIoControl(handle, windows.FSCTL_SET_COMPRESSION, &formatNone[0], uint32(len(formatNone)), nil, 0, new(uint32), nil)
}

var decryptFile = windows.NewLazySystemDLL("advapi32.dll").NewProc("DecryptFileW")

func decrypt(dir *uint16) error {
	if ok, _, err := decryptFile.Call(uintptr(unsafe.Pointer(dir)), 0); ok == 0 {
		return err
	}
	return nil
}

func userID() string {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "" // the store's path still tells users apart
	}
	return user.User.Sid.String()
}
