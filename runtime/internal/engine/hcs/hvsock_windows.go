//go:build !standin

package hcs

import (
	"net"

	"github.com/Microsoft/go-winio"
	"github.com/Microsoft/go-winio/pkg/guid"
)

// listenHvsock listens for one VM's connections to a vsock port of the host.
// A listener on a wildcard address would get none of them.
func listenHvsock(runtimeID guid.GUID, port uint32) (net.Listener, error) {
	listener, err := winio.ListenHvsock(&winio.HvsockAddr{VMID: runtimeID, ServiceID: winio.VsockServiceID(port)})
	if err != nil {
		return nil, err
	}
	return listener, nil
}
