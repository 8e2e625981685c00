package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/hatchery/hatchery/internal/inuse"
)

// A LogName names one of a context's logs.
type LogName string

// The logs of a boot.
const (
	ConsoleLog    LogName = "console"
	ProvisionLog  LogName = "provision"
	NetworkLog    LogName = "network"
	SupervisorLog LogName = "supervisor"
)

// logLimit is the size at which a log starts a new file. One older file is
// kept, so a chatty guest costs the host at most twice this.
const logLimit = 4 << 20

// LogPath is the file that a log is being written to.
func (c Context) LogPath(name LogName) string { return c.path("logs", string(name)+".log") }

// Log returns a writer that appends to a log. It is safe for concurrent use,
// and never fails: a full disk must not stop a guest's console.
func (c Context) Log(name LogName) io.Writer { return &logFile{path: c.LogPath(name)} }

// ReadLog returns what is kept of a log. One that was never written is empty.
func (c Context) ReadLog(name LogName) (text []byte, err error) {
	for _, path := range []string{c.LogPath(name) + ".old", c.LogPath(name)} {
		part, err := inuse.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		text = append(text, part...)
	}
	return text, nil
}

type logFile struct {
	mu   sync.Mutex
	path string
	file *os.File
	size int
}

func (l *logFile) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size >= logLimit {
		_ = l.file.Close()
		if os.Rename(l.path, l.path+".old") != nil {
			_ = os.Truncate(l.path, 0)
		}
		l.file, l.size = nil, 0
	}
	if l.file == nil {
		l.file, _ = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	n, _ := l.file.Write(p)
	l.size += n
	return len(p), nil
}
