// Package packages lists what dpkg has installed in an ext4 filesystem.
package packages

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/diskfs/go-diskfs/backend"
	"github.com/diskfs/go-diskfs/filesystem/ext4"
)

// A Package is one that is installed. Its size is in bytes.
type Package struct {
	Name, Version, Architecture string
	Size                        int64
}

const statusPath = "var/lib/dpkg/status"

// Limits on what a damaged filesystem can cost. The whole Debian archive would
// make a status file of less than maxStatus.
const (
	maxStatus = 128 << 20
	maxReads  = 1 << 16
	maxBytes  = 4 * maxStatus
)

// Read returns the packages in the filesystem of size bytes on disk, sorted by
// name. It returns none if there is no dpkg database.
func Read(disk io.ReaderAt, size int64) ([]Package, error) {
	status, err := readStatus(&storage{disk: disk}, size)
	if err != nil {
		return nil, fmt.Errorf("cannot read /%s: %w", statusPath, err)
	}
	return parseStatus(string(status)), nil
}

func readStatus(disk backend.Storage, size int64) (status []byte, err error) {
	defer func() {
		if failure := recover(); failure != nil { // the library trusts the lengths that it reads
			err = fmt.Errorf("the filesystem is damaged: %v", failure)
		}
	}()
	filesystem, err := ext4.Read(disk, size, 0, 0)
	if err != nil {
		return nil, err
	}
	// The library's errors do not tell a missing file from a damaged one.
	dir := "."
	for name := range strings.SplitSeq(statusPath, "/") {
		entries, err := filesystem.ReadDir(dir)
		if err != nil || !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
			return nil, err
		}
		dir = path.Join(dir, name)
	}
	f, err := filesystem.Open(statusPath)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxStatus {
		return nil, errors.New("it is larger than 128 MiB")
	}
	// In one read: the library fails on one that starts just after an extent.
	status = make([]byte, info.Size())
	n, err := f.Read(status)
	if n < len(status) {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	return status, nil
}

// parseStatus reads the four fields that it needs, none of which is folded.
func parseStatus(status string) (installed []Package) {
	var p Package
	var present bool
	for line := range strings.Lines(status + "\n\n") {
		field, value, _ := strings.Cut(strings.TrimRight(line, " \t\r\n"), ":")
		switch value = strings.TrimSpace(value); strings.ToLower(field) {
		case "package":
			p.Name = value
		case "version":
			p.Version = value
		case "architecture":
			p.Architecture = value
		case "installed-size":
			kib, _ := strconv.ParseUint(value, 10, 40) // it is optional, and only an estimate
			p.Size = int64(kib) << 10
		case "status":
			present = !strings.HasSuffix(value, " not-installed") && !strings.HasSuffix(value, " config-files")
		case "":
			if present && p.Name != "" {
				installed = append(installed, p)
			}
			p, present = Package{}, false
		}
	}
	slices.SortStableFunc(installed, func(a, b Package) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Architecture, b.Architecture))
	})
	return installed
}

// storage lends a disk to the library, which reads with these two methods.
// Its budget ends the walk of a link or an extent tree that leads back to itself.
type storage struct {
	backend.Storage
	disk         io.ReaderAt
	reads, bytes int
}

func (*storage) Path() string { return "" }

func (s *storage) ReadAt(p []byte, offset int64) (int, error) {
	if s.reads, s.bytes = s.reads+1, s.bytes+len(p); s.reads > maxReads || s.bytes > maxBytes {
		panic("it leads in circles") // an error would be wrapped anew at every level
	}
	return s.disk.ReadAt(p, offset)
}
