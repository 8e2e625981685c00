package wire

import "time"

// A Mode is a file's type and permissions, as in Linux's st_mode.
type Mode uint32

// The types of file, and the bits beside the permissions.
const (
	FIFO      Mode = 0o010000
	Directory Mode = 0o040000
	Regular   Mode = 0o100000
	Link      Mode = 0o120000
	Socket    Mode = 0o140000

	SetUID Mode = 0o4000
	SetGID Mode = 0o2000
	Sticky Mode = 0o1000
)

// Type returns the type alone.
func (m Mode) Type() Mode { return m & 0o170000 }

// Perm returns all but the type.
func (m Mode) Perm() Mode { return m & 0o7777 }

// A Qid is the server's name for a file. It goes out with version 0, which
// tells Linux not to cache the content.
type Qid struct {
	Type Mode // zero if unknown
	ID   uint64
}

// Attr is what stat reports, apart from the owner.
type Attr struct {
	ID                  uint64 // the same for all names of one file, and across renames
	Mode                Mode
	Links               uint64
	Size                int64
	Blocks              int64 // of 512 bytes
	Atime, Mtime, Ctime time.Time
	// Remote, which is not sent, says that reading the file would download it.
	Remote bool
}

// Qid returns the file's qid.
func (a Attr) Qid() Qid { return Qid{a.Mode.Type(), a.ID} }

// An Entry is one name in a directory.
type Entry struct {
	Qid  Qid
	Name string
}

// Space is what statfs reports.
type Space struct {
	BlockSize               uint32
	Blocks, Free, Available uint64
	Files, FreeFiles        uint64
}
