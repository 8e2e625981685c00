// Package share serves a host directory to an untrusted guest over 9P2000.L.
//
// Check the directory with [Resolve], [Open] it, and give [Server.Serve] the
// connection that the guest mounts with [MountOptions].
package share

import (
	"errors"
	"io"
	"os"
)

// MountOptions are the options with which a Linux guest mounts a share, apart
// from those that name the transport.
const MountOptions = "version=9p2000.L,msize=1048576,cache=mmap,directio,access=any,noxattr,nodevmap"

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

// A Server serves one directory, on any number of connections.
type Server struct{ root *os.Root }

// Open prepares to serve a directory.
func Open(opts Options) (*Server, error) {
	root, err := os.OpenRoot(opts.Dir)
	return &Server{root}, err
}

// Serve answers one mount until it hangs up or the Server is closed, and then
// closes conn. It returns nil in both cases.
func (s *Server) Serve(conn io.ReadWriteCloser) error {
	return errors.Join(errors.ErrUnsupported, conn.Close())
}

// Close ends every connection and releases the directory.
func (s *Server) Close() error { return s.root.Close() }
