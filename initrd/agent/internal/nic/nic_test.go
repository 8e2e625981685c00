//go:build linux

package nic

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
)

// isolated reports whether the test is in namespaces of its own. If not, it
// has run the test again in such.
func isolated(t *testing.T) bool {
	if os.Getenv("NIC_TEST_ISOLATED") != "" {
		return true
	}
	cmd := exec.Command("/proc/self/exe", "-test.timeout=2m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "NIC_TEST_ISOLATED=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Fatalf("%s", out)
	} else if err != nil {
		testenv.Missing(t, "user namespaces: %v", err)
	}
	return false
}

// newMachine moves the calling goroutine, for good, to a network of its own.
func newMachine(t *testing.T, settings *protocol.Interface, stream net.Conn) {
	runtime.LockOSThread()
	check(t, unix.Unshare(unix.CLONE_NEWNET))
	check(t, Start(protocol.Network{Interface: settings}, stream))
}

func TestTwoKernelsTalk(t *testing.T) {
	if !isolated(t) {
		return
	}
	a, b := net.Pipe()
	newMachine(t, link("10.0.0.1/24", "10.0.0.2"), a)
	listener, err := net.Listen("tcp", "10.0.0.1:7")
	check(t, err)
	sent := make([]byte, 20<<20)
	_, _ = rand.Read(sent)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Write(sent)
			conn.Close()
		}
	}()

	newMachine(t, link("10.0.0.2/24", "10.0.0.1"), b)
	conn, err := net.Dial("tcp", "10.0.0.1:7")
	check(t, err)
	if got, err := io.ReadAll(conn); !bytes.Equal(got, sent) {
		t.Errorf("sent %d bytes, and got %d others (%v)", len(sent), len(got), err)
	}

	if _, err := net.InterfaceByName("peer"); err == nil {
		t.Error("the peer can be seen")
	}
	a.Close()
	for _, err := net.InterfaceByName(name); err == nil; _, err = net.InterfaceByName(name) {
		time.Sleep(10 * time.Millisecond) // eth0 must go away with the stream
	}
}

// QUIC libraries hand the kernel many datagrams as one.
func TestBatchedDatagramsArriveApart(t *testing.T) {
	if !isolated(t) {
		return
	}
	guest, host := net.Pipe()
	newMachine(t, link("10.0.0.2/24", "10.0.0.1"), guest)
	conn, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: net.IPv4(10, 0, 0, 1), Port: 443})
	check(t, err)
	file, err := conn.File()
	check(t, err)
	check(t, unix.SetsockoptInt(int(file.Fd()), unix.IPPROTO_UDP, unix.UDP_SEGMENT, 1000))
	_, err = conn.Write(make([]byte, 2500))
	check(t, err)
	var sizes []int
	for total := 0; total < 2500; total += sizes[len(sizes)-1] {
		packet, err := protocol.ReadFrame(host, new([protocol.MaxPacket]byte))
		check(t, err)
		sizes = append(sizes, int(binary.BigEndian.Uint16(packet[2:]))-28)
	}
	if got := fmt.Sprint(sizes); got != "[1000 1000 500]" {
		t.Errorf("the datagrams have sizes %s", got)
	}
}
