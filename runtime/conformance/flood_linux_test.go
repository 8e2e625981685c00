package conformance

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"testing"

	"github.com/hatchery/hatchery/internal/faulttest"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

// The guest takes every file and connection that it can get, and reads from none.
const flood = `
import errno, os, resource, socket, sys, time
resource.setrlimit(resource.RLIMIT_NOFILE, (20000, 20000))
files, connections = [], []
try:
    while True: files.append(os.open("file", os.O_RDONLY))
except OSError as e: print(len(files), "files, then", errno.errorcode[e.errno])
try:
    while True:
        s = socket.socket()
        s.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        s.connect(("203.0.113.1", 19))
        connections.append(s)
except OSError as e: print(len(connections), "connections, then", errno.errorcode[e.errno])
time.sleep(2)
`

func TestFloodsCostBoundedMemory(t *testing.T) {
	faulttest.SoakOnly(t) // takes minutes under emulation

	const documentedMiB = 2560 // docs/security.md, with one share
	g := bootOnline(t, "sandbox: {network: {mode: public}}", "")
	g.Place(t, fakenet.TCP(t, func(conn *net.TCPConn) {
		_ = conn.SetWriteBuffer(64 << 10)
		for block := make([]byte, 64<<10); ; {
			if _, err := conn.Write(block); err != nil {
				return
			}
		}
	}), "203.0.113.1:19")
	equal(t, "what the guest got", g.sh(t, `touch file; sudo python3 -c "$1"`, flood), "8192 files, then ENFILE\n1024 connections, then ECONNREFUSED")

	status := readFile(t, fmt.Sprintf("/proc/%d/status", g.info(t).PID))
	peak := must(strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(status)[1]))(t) >> 10
	if t.Logf("the supervisor's peak is %d MiB", peak); peak > documentedMiB {
		t.Errorf("that is more than %d MiB", documentedMiB)
	}
	eventually(t, "all is given back", func() bool { return g.knock(t, "203.0.113.1:19") == "203.0.113.1:19 open" })
	g.sh(t, `cat file`)
}
