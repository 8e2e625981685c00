//go:build linux

// Package agent is the program that runs inside a guest. It is exported only
// so that cmd/guest-agent can call [Main].
//
// One executable plays several roles. As process 1 it carries the link, and
// never touches a share: it would wait for itself. Its child, the session,
// mounts the root and starts commands. The host runs the other roles as
// commands, to move files. Booted by OpenShrimp, it serves that host instead.
package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pkg/sftp"

	"github.com/hatchery/hatchery/initrd/agent/internal/boot"
	"github.com/hatchery/hatchery/initrd/agent/internal/disk"
	"github.com/hatchery/hatchery/initrd/agent/internal/openshrimp"
	"github.com/hatchery/hatchery/initrd/agent/internal/session"
	"github.com/hatchery/hatchery/internal/transfer"
)

// Main plays the role that the process was started in, and returns its status.
func Main() int {
	role, args := play, os.Args[1:]
	if filepath.Base(os.Args[0]) == "labelfind" {
		if role = labelfind; len(args) != 1 {
			fmt.Fprintln(os.Stderr, "usage: labelfind LABEL")
			return 2
		}
	}
	if err := role(args); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// labelfind prints the disk of an ext4 label, for OpenShrimp's host.
func labelfind(args []string) error {
	device, err := disk.ByLabel(args[0])
	if err == nil {
		fmt.Println(device)
	}
	return err
}

func play(args []string) error {
	is := func(role string, operands int) bool { return len(args) == 1+operands && args[0] == role }
	switch {
	case os.Getpid() == 1:
		return boot.Run()
	case is(boot.SessionRole, 0):
		return session.Run(os.NewFile(boot.SessionListener, "listener"))
	case is(boot.OpenShrimpRole, 0):
		return openshrimp.Run()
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
