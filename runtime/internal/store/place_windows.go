package store

import (
	"os"

	"golang.org/x/sys/windows"
)

// userDataDir is LOCALAPPDATA, which does not roam.
func userDataDir() (string, error) { return os.UserCacheDir() }

func makePrivateDir(dir string) error { return os.MkdirAll(dir, 0o700) }

func userID() string {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "" // the store's path still tells users apart
	}
	return user.User.Sid.String()
}
