package qemu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/runtime/internal/localsock"
)

// A port makes a virtio-serial port behave as a listener. The port itself has
// no connections: bytes from before a cut could turn up after it. So the host
// connects only when QEMU's monitor says that the guest has opened the port
// anew, which discards them, and hangs up when the guest closes it.
type port struct {
	socket  *os.File // QEMU's listening socket, which has no name any more
	monitor *os.File
	opened  chan struct{} // closed when the monitor has ended

	mu   sync.Mutex
	conn net.Conn
}

// newPort also returns QEMU's descriptors, in the order linkFD, monitorFD.
func newPort() (*port, []*os.File, error) {
	listening, socket, err := namelessListener()
	if err != nil {
		return nil, nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		closeAll(listening, socket)
		return nil, nil, err
	}
	p := &port{socket: socket, monitor: os.NewFile(uintptr(pair[0]), "monitor"), opened: make(chan struct{}, 1)}
	go p.watch()
	return p, []*os.File{listening, os.NewFile(uintptr(pair[1]), "monitor")}, nil
}

// namelessListener returns a listening socket, and the only way to reach it.
// Nobody else can connect, and a killed process leaves no file behind.
func namelessListener() (listening, socket *os.File, err error) {
	dir, err := os.MkdirTemp("", "hatchery-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	listener, err := localsock.Listen(dir)
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	if socket, err = os.OpenFile(filepath.Join(dir, localsock.Name), unix.O_PATH, 0); err != nil {
		return nil, nil, err
	}
	if listening, err = listener.(*net.UnixListener).File(); err != nil {
		closeAll(socket)
	}
	return listening, socket, err
}

// message is what we read of QEMU's monitor protocol: an event about the port,
// or the answer to query-chardev, which covers the time before events flow.
type message struct {
	Event string
	Data  struct {
		ID   string
		Open bool
	}
	ID     string
	Return json.RawMessage
}

func (m message) portState() (open, known bool) {
	if m.Event == "VSERPORT_CHANGE" && m.Data.ID == linkPort {
		return m.Data.Open, true
	}
	var devices []struct {
		Label string
		Open  bool `json:"frontend-open"`
	}
	if m.ID == "devices" && json.Unmarshal(m.Return, &devices) == nil {
		for _, device := range devices {
			if device.Label == "link" {
				return device.Open, true
			}
		}
	}
	return false, false
}

func (p *port) watch() {
	defer close(p.opened)
	_, _ = p.monitor.WriteString(`{"execute":"qmp_capabilities"}{"execute":"query-chardev","id":"devices"}`) // reading fails too
	for messages := json.NewDecoder(p.monitor); ; {
		var m message
		if messages.Decode(&m) != nil {
			return
		}
		if m.Event == "STOP" { // QEMU pauses on a fatal error, which would look like a hang
			_, _ = p.monitor.WriteString(`{"execute":"quit"}`)
		}
		open, known := m.portState()
		if !known {
			continue
		}
		p.replace(nil)
		select {
		case <-p.opened:
		default:
		}
		if open {
			p.opened <- struct{}{}
		}
	}
}

func (p *port) replace(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn != nil {
		_ = p.conn.Close()
	}
	p.conn = conn
}

func (p *port) Accept(ctx context.Context) (net.Conn, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case _, alive := <-p.opened:
		if !alive {
			return nil, errors.New("the VM has ended")
		}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d", p.socket.Fd()))
	if err == nil {
		p.replace(conn)
	}
	return conn, err
}

func (p *port) close() {
	p.replace(nil)
	closeAll(p.socket, p.monitor)
}
