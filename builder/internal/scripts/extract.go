//go:build linux && amd64

package scripts

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// extract adds the tar archive that follows the request.
func (h *helper) extract() error {
	archive, buffer := tar.NewReader(h.input), make([]byte, streamBuffer/4)
	var dirs []*tar.Header // finished last, as each new entry changes their time
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if isMountPoint(entry.Name) {
			continue
		}
		for name := entry.Name; !h.added[name]; name = path.Dir(name) {
			h.added[name] = true
		}
		switch err = h.place(entry, archive, buffer); {
		case err != nil || entry.Typeflag == tar.TypeLink:
		case entry.Typeflag == tar.TypeDir:
			dirs = append(dirs, entry)
		default:
			err = h.describe(entry)
		}
		if err != nil {
			return fmt.Errorf("cannot write %q: %w", entry.Name, err)
		}
	}
	for _, dir := range dirs {
		if err := h.describe(dir); err != nil {
			return fmt.Errorf("cannot write %q: %w", dir.Name, err)
		}
	}
	return nil
}

// place creates a file, after clearing the way if it must.
func (h *helper) place(entry *tar.Header, content io.Reader, buffer []byte) error {
	if top, _, _ := strings.Cut(entry.Name[1:], "/"); isMountPoint("/" + top) {
		return fmt.Errorf("a guest mounts its own /%s", top)
	}
	err := h.create(entry, content, buffer)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = h.makeDirs(path.Dir(entry.Name))
	case !errors.Is(err, fs.ErrExist):
		return err
	case entry.Typeflag == tar.TypeDir:
		return nil
	default:
		err = unix.Unlink(entry.Name)
	}
	if err != nil {
		return err
	}
	return h.create(entry, content, buffer)
}

func (h *helper) makeDirs(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := h.makeDirs(path.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(h.files.Chown(dir, 0, 0), os.Chmod(dir, 0o755))
}

func (h *helper) create(entry *tar.Header, content io.Reader, buffer []byte) error {
	mode := uint32(entry.Mode) & 0o777
	switch entry.Typeflag {
	case tar.TypeDir:
		return unix.Mkdir(entry.Name, 0o755)
	case tar.TypeLink:
		return unix.Link(entry.Linkname, entry.Name)
	case tar.TypeSymlink:
		return unix.Symlink(entry.Linkname, entry.Name)
	case tar.TypeReg:
		fd, err := unix.Open(entry.Name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
		if err != nil {
			return err
		}
		f := os.NewFile(uintptr(fd), entry.Name)
		_, err = io.CopyBuffer(struct{ io.Writer }{f}, content, buffer)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return errors.Join(err, f.Close())
	}
	for _, kind := range fileKinds {
		if kind.tar == entry.Typeflag {
			mode |= kind.unix
		}
	}
	return h.files.Mknod(entry.Name, mode, unix.Mkdev(uint32(entry.Devmajor), uint32(entry.Devminor)))
}

// describe gives a new file the attributes of its entry.
func (h *helper) describe(entry *tar.Header) error {
	err := h.files.Chown(entry.Name, uint32(entry.Uid), uint32(entry.Gid))
	if err == nil && (entry.Typeflag == tar.TypeDir || entry.Typeflag != tar.TypeSymlink && entry.Mode > 0o777) {
		err = unix.Chmod(entry.Name, uint32(entry.Mode))
	}
	for key, value := range entry.PAXRecords {
		if name, ok := strings.CutPrefix(key, xattrRecord); ok && err == nil {
			err = h.files.SetXattr(entry.Name, name, []byte(value))
		}
	}
	if err != nil {
		return err
	}
	when := unix.Timespec{Sec: entry.ModTime.Unix()}
	return unix.UtimesNanoAt(unix.AT_FDCWD, entry.Name, []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW)
}
