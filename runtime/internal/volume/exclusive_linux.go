package volume

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openExclusive opens a volume for writing, and keeps VMs from it until it is
// closed. QEMU locks single bytes of its disks, so it conflicts with a lock on all.
func openExclusive(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, explain(err)
	}
	if err := unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		f.Close()
		return nil, explain(err)
	}
	return f, nil
}

func isBusy(err error) bool { return errors.Is(err, unix.EAGAIN) }

// beforeReplace does nothing: the lock lasts until the new file is in place.
func beforeReplace(*os.File) error { return nil }
