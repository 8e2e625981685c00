// Package share serves a host directory to an untrusted guest over 9P2000.L.
//
// Check the directory with [Resolve], [Open] it, and give [Server.Serve] the
// connection that the guest mounts with [MountOptions].
package share

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/emulate"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
)

// MountOptions are the options with which a Linux guest mounts a share, apart
// from those that name the transport.
//
// cache=mmap permits shared mappings, and directio keeps every other read and
// write out of the guest's cache, where the host's edits would not show.
// access=any spares each user an attach and a walk of their own, and noxattr
// spares each write a query for file capabilities.
//
// msize could be 1 MiB, but Linux needs that much contiguous memory to list any
// directory, and a guest that is short of memory then fails ls with ENOMEM.
const MountOptions = "version=9p2000.L,msize=262144,cache=mmap,directio,access=any,noxattr"

// EmulateVariable names the environment variable that, set to 1, makes a Linux
// host keep names, modes and links as a Windows host does.
const EmulateVariable = "HATCHERY_EMULATE_NTFS"

// Options say what to share.
type Options struct {
	// Dir is the directory, as [Resolve] returned it.
	Dir string
	// ReadOnly refuses every change, however the guest mounts the share.
	ReadOnly bool
	// StateDir is where a host without Unix modes and symbolic links keeps
	// them. It lies outside every share and outlives guests. Give every Server
	// of a store the same one: each shared directory has its own file there.
	StateDir string
}

// A Server serves one directory, within one set of limits, to a few
// connections at once.
type Server struct {
	fs       hostfs.FS
	readOnly bool
	names    *names

	// Each is the use of a limit.
	connections, fids, files, dirs quota
	inFlight                       chan struct{}

	closing  context.Context
	close    context.CancelFunc
	mu       sync.Mutex // orders the start of a session with Close
	sessions sync.WaitGroup
}

// Open prepares to serve a directory.
func Open(opts Options) (*Server, error) {
	fs, err := openFS(opts)
	if err != nil {
		return nil, fmt.Errorf(`cannot share "%s": %w`, opts.Dir, err)
	}
	return newServer(fs, opts.ReadOnly), nil
}

func openFS(opts Options) (hostfs.FS, error) {
	root, err := os.OpenRoot(opts.Dir)
	if err != nil {
		return nil, err
	}
	var fs hostfs.FS
	if err = checkStillResolved(root); err == nil {
		fs, err = hostfs.Open(root)
	}
	if err == nil && (!hostfs.HasUnixModes || os.Getenv(EmulateVariable) == "1") {
		fs, err = emulate.Over(fs, opts.Dir, opts.StateDir)
	}
	if err != nil {
		root.Close()
	}
	return fs, err
}

// checkStillResolved catches a guest that, through another share, has put a
// link in the directory's path since Resolve approved it.
func checkStillResolved(root *os.Root) error {
	opened, err := root.Stat(".")
	if err != nil {
		return err
	}
	resolved, err := realPath(root.Name())
	if err != nil {
		return err
	}
	if found, err := os.Lstat(resolved); err != nil || resolved != root.Name() || !os.SameFile(opened, found) {
		return hint.Wrap(fmt.Errorf(`it now leads to "%s"`, resolved), "find out what changed the path, and share the directory again")
	}
	return nil
}

func newServer(fs hostfs.FS, readOnly bool) *Server {
	s := &Server{fs: fs, readOnly: readOnly, names: newNames(), inFlight: make(chan struct{}, maxInFlight)}
	s.connections.max, s.fids.max, s.files.max, s.dirs.max = maxConnections, maxFids, maxOpenFiles, maxOpenDirs
	s.closing, s.close = context.WithCancel(context.Background())
	return s
}

// Serve answers one mount until it hangs up or the Server is closed, and
// returns nil in both cases. It always closes conn, and every file that the
// mount had open.
func (s *Server) Serve(conn io.ReadWriteCloser) error {
	s.mu.Lock()
	if s.closing.Err() != nil {
		s.mu.Unlock()
		return conn.Close()
	}
	s.sessions.Add(1)
	s.mu.Unlock()
	defer s.sessions.Done()

	if s.connections.take() != nil {
		return errors.Join(fmt.Errorf("cannot serve a share on more than %d connections", maxConnections), conn.Close())
	}
	defer s.connections.give()
	if err := newSession(s, conn).run(); err != nil {
		return fmt.Errorf("cannot serve a share: %w", err)
	}
	return nil
}

// Close ends every connection and releases the directory. It does not wait for
// a request that is stuck in the host's filesystem.
func (s *Server) Close() error {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	s.sessions.Wait()
	return s.fs.Close()
}
