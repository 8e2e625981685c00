//go:build linux

package boot

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mdlayher/vsock"

	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/protocol"
)

const (
	handshakeWait = 60 * time.Second
	firstRetry    = 5 * time.Millisecond
	slowestRetry  = time.Second
)

// keepConnected gives conn a wire, and a new one after every cut. It returns
// only when no host will ever do.
func keepConnected(conn *link.Conn, identity link.Identity, transport string) error {
	for delay, warned := firstRetry, false; ; delay = min(2*delay, slowestRetry) {
		wire, err := connect(identity, transport)
		if _, fatal := errors.AsType[*link.VersionError](err); fatal {
			return err
		}
		switch {
		case err == nil:
			log.Printf("the link was cut: %v", conn.Carry(wire))
			delay, warned = firstRetry, false
		case delay == slowestRetry && !warned:
			log.Printf("cannot reach the host, still trying: %v", err)
			warned = true
		}
		time.Sleep(delay)
	}
}

func connect(identity link.Identity, transport string) (io.ReadWriteCloser, error) {
	wire, err := newRelayEnd(dial(transport))
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(handshakeWait, func() { _ = wire.Close() }).Stop()
	if _, err := identity.Greet(wire); err != nil {
		_ = wire.Close()
		return nil, err
	}
	return wire, nil
}

func dial(transport string) (descriptor, error) {
	switch transport {
	case protocol.LinkSerial:
		return openSerial()
	case protocol.LinkVsock:
		return vsock.Dial(vsock.Host, protocol.VsockPort, nil)
	case protocol.LinkLoopback:
		return vsock.Dial(vsock.Local, protocol.VsockPort, nil)
	}
	return nil, fmt.Errorf("unknown link %q", transport)
}

// openSerial opens the port that the host named. The host sees that, and
// connects; the first write waits until it has.
func openSerial() (descriptor, error) {
	names, _ := filepath.Glob("/sys/class/virtio-ports/*/name") // the pattern is sound
	for _, path := range names {
		if name, _ := os.ReadFile(path); strings.TrimSpace(string(name)) == protocol.SerialPort {
			return os.OpenFile("/dev/"+filepath.Base(filepath.Dir(path)), os.O_RDWR, 0)
		}
	}
	return nil, errors.New("there is no serial port named " + protocol.SerialPort)
}
