// Bridge stands in for the host's end of vsock, inside a guest whose only
// transport is loopback. It runs before init, and takes orders on a serial port.
//
// Each stream begins with an order, a big-endian port and a byte that is 1 to
// listen and 0 to dial. The answer is one byte, or the stream's end on failure.
// The stream then carries one vsock connection.
package main

import (
	"encoding/binary"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/mdlayher/vsock"
	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/link/mux"
)

func main() {
	if os.Getpid() == 1 {
		bridge := exec.Command(os.Args[0])
		bridge.Stdin, bridge.Stdout, bridge.Stderr = os.Stdin, os.Stdout, os.Stderr // there is no /dev/null yet
		if err := bridge.Start(); err != nil {
			log.Fatal(err)
		}
		log.Fatal(syscall.Exec("/init", []string{"/init"}, os.Environ()))
	}
	port := awaitPort()
	// What the host sends before this greeting would be lost.
	if _, err := port.Write([]byte{0}); err != nil {
		log.Fatal(err)
	}
	session := mux.Server(port, serve)
	<-session.Done()
	log.Fatal(session.Err())
}

// awaitPort waits until init has loaded the port's driver.
func awaitPort() *os.File {
	for ; ; time.Sleep(100 * time.Millisecond) {
		names, _ := filepath.Glob("/dev/vport*")
		for _, name := range names {
			if port, err := os.OpenFile(name, os.O_RDWR, 0); err == nil {
				return port
			}
		}
	}
}

func serve(stream *mux.Stream) {
	var order struct {
		Port   uint32
		Listen bool
	}
	if binary.Read(stream, binary.BigEndian, &order) != nil {
		return
	}
	if !order.Listen {
		if conn, err := vsock.Dial(vsock.Local, order.Port, nil); err == nil {
			stream.Write([]byte{0})
			mux.Splice(stream, conn)
		}
		return
	}
	listener, err := vsock.ListenContextID(unix.VMADDR_CID_ANY, order.Port, nil)
	if err != nil {
		return
	}
	stream.Write([]byte{0})
	conn, err := listener.Accept()
	if listener.Close(); err == nil {
		mux.Splice(stream, conn.(*vsock.Conn))
	}
}
