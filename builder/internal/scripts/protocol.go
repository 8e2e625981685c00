//go:build linux && amd64

package scripts

import (
	"syscall"
	"time"
)

// The helper's descriptors. Requests and replies are in gob: both ends are the
// same binary.
const (
	requestFD  = 0
	replyFD    = 1
	lifelineFD = 3 // carries nothing, and ends with the process that started the helper
	exportFD   = 4
)

const streamBuffer = 1 << 20

// A request has one field set.
type request struct {
	Enter  *enterRequest
	Add    bool // a tar archive follows
	Run    []string
	Sweep  []string
	Export bool
}

type enterRequest struct {
	Root    string
	Epoch   time.Time
	FakeIDs bool
}

// A reply is a line of a program's output, or else the end of a request.
type reply struct {
	Line    string
	Done    bool
	Exit    string // why the program failed
	Failure *failure
}

// A failure is the helper's last error.
type failure struct {
	Text  string
	Errno syscall.Errno
}

func (f *failure) Error() string { return f.Text }
func (f *failure) Unwrap() error { return f.Errno }
