package wire

import "time"

// A Request is one of the structs below. Each has the fields that the server
// acts on; owners, device numbers and hints are read and dropped.
type Request interface{ request() }

type isRequest struct{}

func (isRequest) request() {}

// OpenFlags are the flags of open(2), as the protocol numbers them.
type OpenFlags uint32

// The flags that matter to the server.
const (
	OpenWriteOnly OpenFlags = 0o1
	OpenReadWrite OpenFlags = 0o2
	OpenCreate    OpenFlags = 0o100
	OpenExclusive OpenFlags = 0o200
	OpenTruncate  OpenFlags = 0o1000
)

// A Place is a name in a directory.
type Place struct {
	Dir  Fid
	Name string
}

// A Range is the part of a file that a lock covers, and who asks.
type Range struct {
	Start, Length uint64
	Process       uint32
	Client        string
}

type (
	// Version starts a session.
	Version struct {
		isRequest
		Msize   uint32
		Dialect string
	}
	// Flush withdraws an earlier request.
	Flush struct {
		isRequest
		Old Tag
	}
	// Attach makes Fid the top of the share.
	Attach struct {
		isRequest
		Fid Fid
	}
	// Walk makes New the file that Names lead to from Fid.
	Walk struct {
		isRequest
		Fid, New Fid
		Names    []string
	}
	// Open opens Fid.
	Open struct {
		isRequest
		Fid   Fid
		Flags OpenFlags
	}
	// Create makes a file, and turns the directory's fid into that file, open.
	Create struct {
		isRequest
		At    Place
		Flags OpenFlags
		Perm  Mode
	}
	// Make is Tmkdir or Tmknod.
	Make struct {
		isRequest
		At   Place
		Mode Mode
	}
	// Symlink makes a symbolic link.
	Symlink struct {
		isRequest
		At     Place
		Target string
	}
	// Hardlink gives Fid another name.
	Hardlink struct {
		isRequest
		At  Place
		Fid Fid
	}
	// Rename moves Fid.
	Rename struct {
		isRequest
		Fid Fid
		To  Place
	}
	// RenameAt moves a name.
	RenameAt struct {
		isRequest
		From, To Place
	}
	// Unlink is unlink(2), or rmdir(2) if IsDir.
	Unlink struct {
		isRequest
		At    Place
		IsDir bool
	}
	// Read asks for file data.
	Read struct {
		isRequest
		Fid    Fid
		Offset uint64
		Count  uint32
	}
	// Readdir asks for the entries after Offset.
	Readdir Read
	// Write carries file data. Data is part of the parsed body, not a copy.
	Write struct {
		isRequest
		Fid    Fid
		Offset uint64
		Data   []byte
	}
	// Setattr changes the fields that are not nil.
	Setattr struct {
		isRequest
		Fid          Fid
		Perm         *Mode
		Size         *uint64
		Atime, Mtime *time.Time
	}
	// Lock takes or releases a lock.
	Lock struct {
		isRequest
		Fid   Fid
		Range Range
	}
	// Getlock asks who holds a lock.
	Getlock Lock

	// Getattr is stat(2).
	Getattr struct {
		isRequest
		Fid Fid
	}
	// Statfs is statfs(2).
	Statfs Getattr
	// Readlink is readlink(2).
	Readlink Getattr
	// Fsync is fsync(2).
	Fsync Getattr
	// Clunk forgets Fid.
	Clunk Getattr
	// Remove deletes the file and, even if that fails, forgets Fid.
	Remove Getattr
)
