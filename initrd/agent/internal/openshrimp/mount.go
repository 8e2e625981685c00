//go:build linux

package openshrimp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/serve"
)

const connectWait = 10 * time.Second

// A mountRequest is "@mount PORT ANAME TARGET [OPTIONS]".
type mountRequest struct {
	port                   uint32
	aname, target, options string
}

func parseMount(words []string) (mountRequest, error) {
	if len(words) != 3 && len(words) != 4 {
		return mountRequest{}, errors.New("usage: @mount PORT ANAME TARGET [OPTIONS]")
	}
	port, err := strconv.ParseUint(words[0], 10, 32)
	if err != nil {
		return mountRequest{}, fmt.Errorf("%q is not a port", words[0])
	}
	return mountRequest{uint32(port), words[1], words[2], strings.Join(words[3:], "")}, nil
}

// mount attaches a 9P share that the host serves, and returns the reply.
func mount(words []string) string {
	fail := func(step string, err error) string { return fmt.Sprintf("MOUNT-FAIL step=%s %v", step, err) }
	request, err := parseMount(words)
	if err != nil {
		return fail("parse", err)
	}
	socket, err := dialHost(request.port)
	if err != nil {
		return fail("connect", err)
	}
	defer unix.Close(socket) // the kernel keeps its own reference
	options := strings.TrimSuffix(fmt.Sprintf("trans=fd,rfdno=%d,wfdno=%[1]d,aname=%s,%s", socket, request.aname, request.options), ",")
	if err := serve.Mount(serve.Filesystem{Source: request.aname, Target: request.target, Type: "9p", Options: options}); err != nil {
		return fail("mount", err)
	}
	return fmt.Sprintf("MOUNT-OK port=%d aname=%s target=%s", request.port, request.aname, request.target)
}

// dialHost keeps trying, since the host may start a share's server late.
func dialHost(port uint32) (int, error) {
	for end := time.Now().Add(connectWait); ; time.Sleep(100 * time.Millisecond) {
		socket, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return 0, err
		}
		if err = unix.Connect(socket, &unix.SockaddrVM{CID: unix.VMADDR_CID_HOST, Port: port}); err == nil {
			return socket, nil
		}
		if _ = unix.Close(socket); time.Now().After(end) {
			return 0, err
		}
	}
}

func unmount(words []string) string {
	if len(words) != 1 {
		return "UMOUNT-FAIL usage: @umount TARGET"
	}
	if err := unix.Unmount(words[0], 0); err != nil {
		return fmt.Sprintf("UMOUNT-FAIL target=%s %v", words[0], err)
	}
	return "UMOUNT-OK target=" + words[0]
}
