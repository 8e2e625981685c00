//go:build linux

// Package agent is the program that runs inside a guest. It is exported only
// so that cmd/guest-agent can call [Main].
//
// One executable plays several roles. As process 1 it carries the link, and
// never touches a share: it would wait for itself. Its child, the session,
// mounts the root and starts commands. The host runs the other roles as
// commands, to move files.
package agent

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pkg/sftp"

	"github.com/hatchery/hatchery/initrd/agent/internal/boot"
	"github.com/hatchery/hatchery/initrd/agent/internal/session"
	"github.com/hatchery/hatchery/internal/transfer"
)

// Main plays the role that the process was started in, and returns its status.
func Main() int {
	if err := play(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func play(args []string) error {
	is := func(role string, operands int) bool { return len(args) == 1+operands && args[0] == role }
	switch {
	case os.Getpid() == 1:
		return boot.Run()
	case is(boot.SessionRole, 0):
		return session.Run(os.NewFile(boot.SessionListener, "listener"))
	case is("pack", 1):
		return transfer.Pack(os.Stdout, args[1], os.Stderr)
	case is("unpack", 2):
		return transfer.Unpack(os.Stdin, args[1], args[2])
	case is("sftp", 0):
		return serveSFTP()
	}
	return errors.New("this is the init program of a Hatchery guest; \"imgbuild initrd\" puts it to use")
}

func serveSFTP() error {
	server, err := sftp.NewServer(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout})
	if err != nil {
		return err
	}
	return server.Serve()
}
