package store

import (
	"os"
	"path/filepath"
	"strconv"
)

func userDataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

func makePrivateDir(dir string) error { return os.MkdirAll(dir, 0o700) }

func userID() string { return strconv.Itoa(os.Getuid()) }
