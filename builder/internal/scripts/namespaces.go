//go:build linux && amd64

package scripts

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// NewRunner returns a runner that uses Linux's namespaces, and keeps its roots
// in the directory work.
func NewRunner(work string) (Runner, error) { return namespaces{work, !isHostRoot()}, nil }

type namespaces struct {
	work string
	// fakeIDs maps only the caller's own ids, and has the others faked.
	fakeIDs bool
}

func (n namespaces) Start(ctx context.Context, epoch time.Time) (Session, error) {
	dir, err := newWorkDir(n.work)
	if err != nil {
		return nil, err
	}
	s := &session{ctx: ctx, dir: dir}
	if err = s.startHelper(n.fakeIDs); err == nil {
		err = s.do(request{Enter: &enterRequest{Root: dir.root(), Epoch: epoch, FakeIDs: n.fakeIDs}}, nil, nil)
	}
	if err != nil {
		return nil, errors.Join(explainDenial(err, os.DirFS("/")), s.Close())
	}
	return s, nil
}

func (s *session) startHelper(fakeIDs bool) error {
	var theirs []*os.File
	defer func() { closeAll(theirs) }()
	for _, toHelper := range []bool{requestFD: true, replyFD: false, 2: false, lifelineFD: true, exportFD: false} {
		ours, other, err := os.Pipe()
		if err != nil {
			return err
		}
		if toHelper {
			ours, other = other, ours
		}
		s.pipes, theirs = append(s.pipes, ours), append(theirs, other)
	}
	for _, fd := range []int{requestFD, exportFD} {
		_, _ = unix.FcntlInt(theirs[fd].Fd(), unix.F_SETPIPE_SZ, streamBuffer) // a smaller one is only slower
	}
	s.requests, s.replies = bufio.NewWriterSize(s.pipes[requestFD], streamBuffer/4), gob.NewDecoder(s.pipes[replyFD])
	s.encoder = gob.NewEncoder(s.requests)

	// The helper is the namespace's first process: when it ends, so do all.
	helper := exec.CommandContext(s.ctx, "/proc/self/exe")
	helper.Args, helper.Env = []string{helperName}, []string{helperVariable + "=1"}
	helper.Stdin, helper.Stdout, helper.Stderr, helper.ExtraFiles = theirs[0], theirs[1], theirs[2], theirs[3:]
	helper.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID |
			unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		UidMappings: idMap(os.Geteuid(), fakeIDs), GidMappings: idMap(os.Getegid(), fakeIDs),
		GidMappingsEnableSetgroups: !fakeIDs,
		Credential:                 &syscall.Credential{NoSetGroups: fakeIDs},
	}
	if err := helper.Start(); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return &denial{fmt.Errorf("cannot create a user namespace: %w", err)}
	}
	s.helper = helper
	return nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
