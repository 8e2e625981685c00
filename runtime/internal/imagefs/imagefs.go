// Package imagefs reads small files out of a root image, on the host and
// without mounting it. Start with [FS].
package imagefs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/diskfs/go-diskfs/backend"
	"github.com/diskfs/go-diskfs/filesystem/ext4"

	"github.com/hatchery/hatchery/builder/vhdx"
)

// Limits on what one file can cost, in a damaged image too.
const (
	maxFile  = 4 << 20
	maxReads = 1 << 14
)

// FS is the path of a VHDX that holds ext4. Only its regular files of up to
// 4 MiB can be opened, and nothing stays open on the host.
type FS string

// Open implements [fs.FS].
func (image FS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	f, err := image.load(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return f, nil
}

func (image FS) load(name string) (_ *file, err error) {
	defer func() {
		if failure := recover(); failure != nil { // the library trusts the lengths that it reads
			err = fmt.Errorf("the filesystem is damaged: %v", failure)
		}
	}()
	container, err := os.Open(string(image))
	if err != nil {
		return nil, err
	}
	defer container.Close()
	size, err := container.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	disk, err := vhdx.Open(container, size)
	if err != nil {
		return nil, err
	}
	filesystem, err := ext4.Read(&storage{disk: disk}, disk.Size(), 0, 0)
	if err != nil {
		return nil, err
	}
	stored, err := filesystem.Open(name)
	if err != nil {
		return nil, err
	}
	return slurp(stored)
}

func slurp(stored fs.File) (*file, error) {
	defer stored.Close()
	info, err := stored.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() || info.Size() > maxFile {
		return nil, errors.New("it is not a file of at most 4 MiB")
	}
	// In one read: the library fails on one that starts just after an extent.
	content := make([]byte, info.Size())
	if n, err := stored.Read(content); n < len(content) {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	return &file{bytes.NewReader(content), info}, nil
}

type file struct {
	io.Reader
	info fs.FileInfo
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*file) Close() error                 { return nil }

// storage has the two methods that the library reads with.
type storage struct {
	backend.Storage
	disk  io.ReaderAt
	reads int
}

func (*storage) Path() string { return "" }

func (s *storage) ReadAt(p []byte, offset int64) (int, error) {
	if s.reads++; s.reads > maxReads {
		panic("it leads in circles")
	}
	return s.disk.ReadAt(p, offset)
}
