package hostfs

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// modeOf classifies a file. Only a reparse point that stands for another name,
// such as a symbolic link or a junction, is a link. The others (cloud
// placeholders, deduplicated and compressed files) are what they appear to be.
func modeOf(attributes, reparseTag uint32) wire.Mode {
	const nameSurrogate, tagUnixSocket = 0x20000000, 0x80000023
	if attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT == 0 {
		reparseTag = 0
	}
	switch {
	case reparseTag&nameSurrogate != 0:
		return wire.Link | 0o777
	case reparseTag == tagUnixSocket:
		return wire.Socket | 0o755
	case attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
		return wire.Directory | 0o755 // on which "read-only" means "customised in Explorer"
	case attributes&windows.FILE_ATTRIBUTE_READONLY != 0:
		return wire.Regular | 0o444
	}
	return wire.Regular | 0o644
}

func isRemote(attributes uint32) bool {
	return attributes&(windows.FILE_ATTRIBUTE_OFFLINE|windows.FILE_ATTRIBUTE_RECALL_ON_OPEN|windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS) != 0
}

// ticks are units of 100 ns since 1601. Setting a time to 0 leaves it as it is.
type ticks int64

const (
	ticksPerSecond = 10_000_000
	firstSecond    = -11_644_473_600 // 1601 in Unix time
	lastSecond     = 253_402_300_799 // the end of 9999
)

func ticksOf(t *time.Time) ticks {
	if t == nil {
		return 0
	}
	seconds := min(max(t.Unix(), firstSecond+1), lastSecond)
	return ticks((seconds-firstSecond)*ticksPerSecond + int64(t.Nanosecond()/100))
}

func (t ticks) time() time.Time {
	return time.Unix(int64(t/ticksPerSecond)+firstSecond, int64(t%ticksPerSecond)*100)
}

func inUse(err error) error {
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return ErrInUse
	}
	return err
}

var errnos = map[syscall.Errno]wire.Errno{
	windows.ERROR_FILE_NOT_FOUND:        wire.ENOENT,
	windows.ERROR_PATH_NOT_FOUND:        wire.ENOENT,
	windows.ERROR_DELETE_PENDING:        wire.ENOENT,
	windows.ERROR_ACCESS_DENIED:         wire.EACCES,
	windows.ERROR_CANT_ACCESS_FILE:      wire.EACCES,
	windows.ERROR_VIRUS_INFECTED:        wire.EACCES,
	windows.ERROR_PRIVILEGE_NOT_HELD:    wire.EPERM,
	windows.ERROR_INVALID_FUNCTION:      wire.EPERM, // a hard link on FAT
	windows.ERROR_NOT_SUPPORTED:         wire.EOPNOTSUPP,
	windows.ERROR_SHARING_VIOLATION:     wire.EBUSY,
	windows.ERROR_LOCK_VIOLATION:        wire.EBUSY,
	windows.ERROR_USER_MAPPED_FILE:      wire.EBUSY,
	windows.ERROR_FILE_EXISTS:           wire.EEXIST,
	windows.ERROR_ALREADY_EXISTS:        wire.EEXIST,
	windows.ERROR_DIR_NOT_EMPTY:         wire.ENOTEMPTY,
	windows.ERROR_DIRECTORY:             wire.ENOTDIR,
	windows.ERROR_NOT_SAME_DEVICE:       wire.EXDEV,
	windows.ERROR_INVALID_NAME:          wire.EINVAL,
	windows.ERROR_INVALID_PARAMETER:     wire.EINVAL,
	windows.ERROR_NOT_A_REPARSE_POINT:   wire.EINVAL,
	windows.ERROR_FILENAME_EXCED_RANGE:  wire.ENAMETOOLONG,
	windows.ERROR_DISK_FULL:             wire.ENOSPC,
	windows.ERROR_HANDLE_DISK_FULL:      wire.ENOSPC,
	windows.ERROR_DISK_QUOTA_EXCEEDED:   wire.EDQUOT,
	windows.ERROR_FILE_TOO_LARGE:        wire.EFBIG,
	windows.ERROR_WRITE_PROTECT:         wire.EROFS,
	windows.ERROR_TOO_MANY_LINKS:        wire.EMLINK,
	windows.ERROR_TOO_MANY_OPEN_FILES:   wire.ENFILE,
	windows.ERROR_CANT_RESOLVE_FILENAME: wire.ELOOP,

	// Those that package os invents.
	syscall.EEXIST:       wire.EEXIST,
	syscall.EINVAL:       wire.EINVAL,
	syscall.EISDIR:       wire.EISDIR,
	syscall.ELOOP:        wire.ELOOP,
	syscall.ENAMETOOLONG: wire.ENAMETOOLONG,
}

func translate(e syscall.Errno) wire.Errno {
	if errno, ok := errnos[e]; ok {
		return errno
	}
	return wire.EIO
}
