// Package inuse has the functions of package os that fail on Windows while
// another process has a file open, if only for a moment: a virus scanner, the
// search indexer, or one of our own readers. These wait for it to let go.
// On other systems they are the plain functions.
package inuse

import (
	"os"
	"time"
)

// patience is how long a file may stay in use before that is an error.
const patience = 5 * time.Second

// Rename is [os.Rename].
func Rename(from, to string) error { return retry(func() error { return os.Rename(from, to) }) }

// RemoveAll is [os.RemoveAll].
func RemoveAll(path string) error { return retry(func() error { return os.RemoveAll(path) }) }

// ReadFile is [os.ReadFile], for a file that another process may be replacing.
func ReadFile(path string) (data []byte, err error) {
	err = retry(func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

func retry(try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if err := try(); !mayPass(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
