package transfer

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Unpack stores a stream as cp -r would: under name inside destination if that
// is a directory, and else as destination itself. Directories are merged, and
// each file is replaced whole or not at all.
func Unpack(r io.Reader, destination, name string) error {
	archive := tar.NewReader(r)
	top, err := archive.Next()
	if err != nil {
		return fmt.Errorf("cannot read what was sent: %w", err)
	}
	if top.Name != "." || top.Typeflag == tar.TypeSymlink {
		return fmt.Errorf("the transfer begins with %q, and not with what was asked for", top.Name)
	}
	if info, err := os.Stat(destination); err != nil || !info.IsDir() {
		if top.Typeflag != tar.TypeDir && destination != "" && os.IsPathSeparator(destination[len(destination)-1]) {
			return fmt.Errorf("there is no directory %s", destination)
		}
		destination = filepath.Clean(destination)
		destination, name = filepath.Dir(destination), filepath.Base(destination)
	}
	parent, err := os.OpenRoot(destination)
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := store(parent, name, top, archive); err != nil || top.Typeflag != tar.TypeDir {
		return err
	}
	root, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	return storeAll(root, archive)
}

func storeAll(root *os.Root, archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot read what was sent: %w", err)
		}
		if !filepath.IsLocal(header.Name) || runtime.GOOS == "windows" && strings.ContainsAny(header.Name, `\:`) {
			return fmt.Errorf("the name %q cannot lie inside the destination", header.Name)
		}
		if err := store(root, filepath.FromSlash(header.Name), header, archive); err != nil {
			return err
		}
	}
}

func store(root *os.Root, name string, header *tar.Header, content io.Reader) error {
	perm := fs.FileMode(header.Mode).Perm()
	temp := filepath.Join(filepath.Dir(name), ".cp-"+rand.Text()[:8])
	var err error
	switch header.Typeflag {
	case tar.TypeDir:
		if info, err := root.Lstat(name); err == nil && info.IsDir() {
			return nil
		}
		return root.Mkdir(name, perm|0o700)
	case tar.TypeSymlink:
		err = root.Symlink(filepath.FromSlash(header.Linkname), temp)
	case tar.TypeReg:
		if err = writeFile(root, temp, perm, content); err == nil {
			err = root.Chtimes(temp, header.ModTime, header.ModTime)
		}
	default:
		err = errors.New("it is not a file, a directory or a link")
	}
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return fmt.Errorf("cannot write %q: %w", filepath.Join(root.Name(), name), err)
	}
	return nil
}

func writeFile(root *os.Root, name string, perm fs.FileMode, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
