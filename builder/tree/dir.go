package tree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// ReadDir returns the tree of a host directory, with its owners, devices, hard
// links and extended attributes. It follows no symbolic link below dir, and
// reads no file's content.
//
// Windows has none of those attributes. There everything belongs to root and
// has mode 0755, and hard links become copies.
func ReadDir(ctx context.Context, dir string) (*Tree, error) {
	root, err := readDir(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the directory %q: %w", dir, err)
	}
	return &Tree{root: root}, nil
}

func readDir(ctx context.Context, dir string) (*Node, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	s := &scanner{linked: map[fileID]*Node{}}
	root, err := s.node(dir)
	if err != nil {
		return nil, err
	}
	if !root.Mode.IsDir() {
		return nil, errNotDir
	}
	s.group, ctx = errgroup.WithContext(ctx)
	s.group.SetLimit(runtime.GOMAXPROCS(0))
	s.group.Go(func() error { return s.fill(ctx, root, dir) })
	return root, s.group.Wait()
}

// A fileID tells apart the host's files that have several names. It is zero
// for the others, and else a device and an inode.
type fileID [2]uint64

// A scanner reads several directories at once.
type scanner struct {
	group  *errgroup.Group
	mu     sync.Mutex
	linked map[fileID]*Node
}

func (s *scanner) fill(ctx context.Context, dir *Node, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	names, err := f.Readdirnames(0)
	f.Close()
	if err != nil {
		return err
	}
	dir.children = make(map[string]*Node, len(names))
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		path := filepath.Join(path, name)
		n, err := s.node(path)
		if err != nil {
			return err
		}
		dir.children[name] = n
		if n.Mode.IsDir() && !s.group.TryGo(func() error { return s.fill(ctx, n, path) }) {
			if err := s.fill(ctx, n, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) node(path string) (*Node, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	n := &Node{Mode: info.Mode(), ModTime: info.ModTime()}
	if n.Mode.IsRegular() {
		n.Content = HostFile(path, info.Size())
	} else if n.isSymlink() {
		if n.Target, err = os.Readlink(path); err != nil {
			return nil, err
		}
	}
	id, err := describe(n, path, info)
	if err != nil || id == (fileID{}) {
		return n, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.linked[id] == nil {
		s.linked[id] = n
	}
	return s.linked[id], nil
}
