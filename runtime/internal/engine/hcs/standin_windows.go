//go:build standin

package hcs

import (
	"fmt"
	"net"
	"unsafe"

	"github.com/Microsoft/go-winio/pkg/guid"
)

// standInListen exists only in the tests' computecore.dll.
var standInListen = computecore.NewProc("StandInListen")

// listenHvsock is all that differs in a build for Wine, which has no Hyper-V
// sockets: it listens on loopback, and tells the stand-in where.
func listenHvsock(runtimeID guid.GUID, port uint32) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	service := wide(fmt.Sprintf("%s:%d", runtimeID, port))
	if told := status(standInListen.Call(uintptr(unsafe.Pointer(service)), uintptr(unsafe.Pointer(wide(listener.Addr().String()))))); told.failed() {
		listener.Close()
		return nil, told
	}
	return listener, nil
}
