// Package transfer copies a file or a directory between host and guest as a
// tar stream. Permissions, times and symbolic links are kept; owners are not.
//
// The stream names its top "." and never says where it goes. The receiver
// decides that, and no name or link in the stream can reach anywhere else.
package transfer

import (
	"archive/tar"
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
)

// Pack writes source to w. It follows source itself if that is a link, but no
// link below it. Sockets, pipes and devices are named on warnings and left out.
func Pack(w io.Writer, source string, warnings io.Writer) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	p := packer{tar.NewWriter(buffered), warnings}
	switch {
	case info.IsDir():
		err = p.addTree(source)
	case info.Mode().IsRegular():
		err = p.addFile(".", func(string) (*os.File, error) { return os.Open(source) })
	default:
		err = fmt.Errorf("%s is neither a file nor a directory", source)
	}
	if err != nil {
		return err
	}
	if err := p.archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

type packer struct {
	archive  *tar.Writer
	warnings io.Writer
}

// addTree reads through an [os.Root], since a guest may be changing the tree.
func (p packer) addTree(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return p.add(root, ".")
}

func (p packer) add(root *os.Root, name string) error {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return p.addFile(name, root.Open)
	case info.IsDir():
		return p.addDir(root, name, info)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		return p.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: filepath.ToSlash(target)})
	}
	_, err = fmt.Fprintf(p.warnings, "left out %q, which is not a file, a directory or a link\n", name)
	return err
}

func (p packer) addDir(root *os.Root, name string, info fs.FileInfo) error {
	dir, err := root.Open(name)
	if err != nil {
		return err
	}
	children, err := dir.Readdirnames(0)
	if _ = dir.Close(); err != nil {
		return err
	}
	if err := p.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: permissions(info)}); err != nil {
		return err
	}
	for _, child := range children {
		if err := p.add(root, path.Join(name, child)); err != nil {
			return err
		}
	}
	return nil
}

func (p packer) addFile(name string, open func(string) (*os.File, error)) error {
	file, err := open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: permissions(info), Size: info.Size(), ModTime: info.ModTime(), Format: tar.FormatPAX}
	if err := p.archive.WriteHeader(header); err != nil {
		return err
	}
	if _, err := io.CopyN(p.archive, file, info.Size()); err != nil {
		return fmt.Errorf("cannot copy %s: %w", file.Name(), err)
	}
	return nil
}

// permissions keeps Windows' files, which all claim it, from being writable by everyone.
func permissions(info fs.FileInfo) int64 {
	if runtime.GOOS == "windows" {
		return int64(info.Mode().Perm() &^ 0o022)
	}
	return int64(info.Mode().Perm())
}
