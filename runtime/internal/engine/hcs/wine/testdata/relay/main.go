// Relay plays the host's end of vsock inside a guest, where QEMU has none to
// offer. It passes each connection on to the serial port that the test holds.
package main

import (
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/mdlayher/vsock"

	"github.com/hatchery/hatchery/internal/protocol"
)

func main() {
	if os.Getpid() == 1 {
		relay := exec.Command(os.Args[0])
		relay.Stdin, relay.Stdout, relay.Stderr = os.Stdin, os.Stdout, os.Stderr
		if err := relay.Start(); err != nil {
			log.Fatal(err)
		}
		log.Fatal(syscall.Exec("/init", []string{"/init"}, os.Environ()))
	}
	// Both ends appear only once the agent has loaded their modules.
	listener := once(func() (*vsock.Listener, error) { return vsock.ListenContextID(vsock.Local, protocol.VsockPort, nil) })
	for {
		conn := once(listener.Accept)
		log.Printf("relaying from %s", conn.RemoteAddr())
		port := once(openPort)
		io.CopyN(port, conn, 1) // This waits for the host, before which a read would end at once.
		go io.Copy(port, conn)
		io.Copy(conn, port)
		conn.Close()
		port.Close()
	}
}

// once returns what try returns, once it succeeds.
func once[T any](try func() (T, error)) T {
	for ; ; time.Sleep(100 * time.Millisecond) {
		if value, err := try(); err == nil {
			return value
		}
	}
}

func openPort() (*os.File, error) {
	ports, _ := filepath.Glob("/dev/vport*")
	if len(ports) == 0 {
		return nil, os.ErrNotExist
	}
	return os.OpenFile(ports[0], os.O_RDWR, 0)
}
