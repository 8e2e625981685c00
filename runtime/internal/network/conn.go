package network

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/waiter"
)

// A guestConn is a connection that the guest opened.
type guestConn struct {
	*gonet.TCPConn
	endpoint tcpip.Endpoint
	abort    atomic.Bool
	// gone is closed when nothing is left to send, or ever will be.
	gone chan struct{}
}

// accept completes the guest's handshake.
func accept(request *tcp.ForwarderRequest) (*guestConn, error) {
	queue := new(waiter.Queue)
	endpoint, err := request.CreateEndpoint(queue)
	request.Complete(err != nil)
	if err != nil {
		return nil, fmt.Errorf("cannot accept the guest's connection: %s", err)
	}
	c := &guestConn{TCPConn: gonet.NewTCPConn(queue, endpoint), endpoint: endpoint, gone: make(chan struct{})}

	// A guest forgets a connection that it closed and the server never does.
	endpoint.SocketOptions().SetKeepAlive(true)
	_ = endpoint.SetSockOpt(new(tcpip.KeepaliveIdleOption(2 * time.Minute)))

	leave := sync.OnceFunc(func() { close(c.gone) })
	check := func(waiter.EventMask) {
		switch tcp.EndpointState(endpoint.State()) {
		case tcp.StateClose, tcp.StateError, tcp.StateTimeWait:
			leave()
		}
	}
	queue.EventRegister(new(waiter.NewFunctionEntry(waiter.EventHUp, check)))
	check(0)
	return c, nil
}

// wait returns when the connection is gone or ctx has ended, and reports
// whether it ended in good order.
func (c *guestConn) wait(ctx context.Context) bool {
	select {
	case <-c.gone:
		return tcp.EndpointState(c.endpoint.State()) != tcp.StateError
	case <-ctx.Done():
		return false
	}
}

// SetLinger with 0 makes Close reset the connection, as it does a socket.
func (c *guestConn) SetLinger(seconds int) error {
	c.abort.Store(seconds == 0)
	return nil
}

func (c *guestConn) Close() error {
	if c.abort.Load() {
		c.endpoint.Abort()
	}
	return c.TCPConn.Close()
}
