// Package hostfs is the only code that touches a shared directory.
//
// [Open] returns an [FS] for the host's own filesystem. Every operation finds
// its directory through an [os.Root], so that no path leaves the share however
// the tree changes meanwhile, and then acts on one name without following it.
package hostfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// An FS is a directory tree. Paths are relative and slash-separated, and the
// top is ".". It is safe for concurrent use. Pass its errors to [Errno].
type FS interface {
	Stat(path string) (wire.Attr, error)
	// Chmod never adds a set-id bit.
	Chmod(path string, perm wire.Mode) error
	// Chtimes leaves a nil time as it is.
	Chtimes(path string, atime, mtime *time.Time) error
	// Open opens a regular file, and nothing else.
	Open(path string, access Access) (File, error)
	// Create makes a regular file that did not exist, open for both accesses.
	Create(path string, perm wire.Mode) (File, error)
	OpenDir(path string) (Dir, error)
	// Make makes a directory, a FIFO or a socket.
	Make(path string, mode wire.Mode) error
	Symlink(path, target string) error
	Readlink(path string) (string, error)
	Link(from, to string) error
	// Rename replaces what is at to, as rename(2) does.
	Rename(from, to string) error
	Remove(path string, isDir bool) error
	Space() (wire.Space, error)
	io.Closer
}

// A File is an open regular file, which may have lost its name.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
	Stat() (wire.Attr, error)
	Chmod(perm wire.Mode) error
	Chtimes(atime, mtime *time.Time) error
}

// A Dir is an open directory, for one goroutine at a time.
type Dir interface {
	// Next returns some more entries, perhaps none, or io.EOF. They never
	// include "." and "..".
	Next() ([]wire.Entry, error)
	Sync() error
	io.Closer
}

// Access is what a file is opened for.
type Access uint8

// The accesses, which combine.
const (
	Read Access = 1 << iota
	Write
)

// Has reports whether a includes all of b.
func (a Access) Has(b Access) bool { return a&b == b }

func (a Access) flags() int {
	switch a {
	case Read:
		return os.O_RDONLY
	case Write:
		return os.O_WRONLY
	}
	return os.O_RDWR
}

// batchSize is how many bytes of entries one call of Next asks the host for.
const batchSize = 8 << 10

// ErrInUse means that the host refuses for as long as some file is open.
var ErrInUse = errors.New("the file is in use")

// RequireRegular returns the error for opening a file of that mode, if any.
func RequireRegular(mode wire.Mode) error {
	switch mode.Type() {
	case wire.Regular:
		return nil
	case wire.Directory:
		return wire.EISDIR
	case wire.Link:
		return wire.ELOOP
	}
	return wire.ENXIO
}

// Errno returns what a Linux guest is told of an error, or 0 for nil.
func Errno(err error) wire.Errno {
	if err == nil {
		return 0
	}
	if e, ok := errors.AsType[wire.Errno](err); ok {
		return e
	}
	if e, ok := errors.AsType[syscall.Errno](err); ok {
		return translate(e)
	}
	if errors.Is(err, ErrInUse) {
		return wire.EBUSY
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return wire.EACCES // os.Root's own refusal of a path
	}
	return wire.EIO
}
