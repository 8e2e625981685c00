//go:build linux

// Package openshrimp serves the control protocol of OpenShrimp, whose host
// boots our initrd in place of its own.
//
// A request is one line on a connection of its own. The reply is raw text, ended
// by closing; there is no status, and the host looks for marker words. Nobody
// is authenticated, so this never runs under Hatchery's own runtime.
package openshrimp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/mdlayher/vsock"
	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/initrd/agent/internal/command"
)

const (
	controlPort = 0x5000
	// maxRequest counts the newline.
	maxRequest  = 4096
	requestWait = time.Minute
)

// Run serves requests side by side, and returns only if it cannot listen.
func Run() error {
	listener, err := vsock.ListenContextID(unix.VMADDR_CID_ANY, controlPort, nil)
	if err != nil {
		return fmt.Errorf("cannot listen for OpenShrimp: %w", err)
	}
	fmt.Printf("AGENT-LISTENING port=%d\n", controlPort)
	for {
		conn, err := listener.Accept()
		if err != nil {
			return fmt.Errorf("cannot accept OpenShrimp's request: %w", err)
		}
		go answer(conn)
	}
}

func answer(conn net.Conn) {
	defer conn.Close()
	if !admitted(conn.RemoteAddr()) {
		return
	}
	_ = conn.SetReadDeadline(time.Now().Add(requestWait)) // reading reports a dead connection
	line, err := readRequest(conn)
	if err != nil {
		fmt.Fprintln(conn, err)
		return
	}
	switch words := strings.Fields(line); {
	case len(words) == 0: // a probe
	case words[0] == "@mount":
		fmt.Fprintln(conn, mount(words[1:]))
	case words[0] == "@umount":
		fmt.Fprintln(conn, unmount(words[1:]))
	default:
		runShell(line, conn)
	}
}

// admitted lets in the host and the guest itself, and no other VM.
func admitted(peer net.Addr) bool {
	address, ok := peer.(*vsock.Addr)
	return ok && (address.ContextID == vsock.Host || address.ContextID == vsock.Local)
}

// readRequest never returns part of a line: half a command may do harm.
func readRequest(r io.Reader) (string, error) {
	line, err := bufio.NewReaderSize(r, maxRequest).ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return "", fmt.Errorf("the request is longer than %d bytes", maxRequest-1)
	case err != nil && len(line) > 0:
		return "", fmt.Errorf("the request does not end in a newline: %w", err)
	}
	return strings.TrimRight(string(line), "\r\n"), nil
}

func runShell(script string, out io.Writer) {
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Env, cmd.Dir = []string{"PATH=/bin", "HOME=/"}, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.RunMerged(cmd, out); err != nil {
		fmt.Fprintln(out, err)
	}
}
