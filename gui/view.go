package gui

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/hatchery/hatchery/gui/internal/viewer"
	"github.com/hatchery/hatchery/internal/hint"
)

// noVNC is where Debian's package puts the browser's RFB client.
const noVNC = "usr/share/novnc"

// ViewOptions are the arguments of [Desktop.View].
type ViewOptions struct {
	// Port is one of the host's loopback. Zero picks a free one.
	Port uint16
	// Control lets the browser's keyboard and pointer through to the guest.
	Control bool
}

// View serves the live desktop to browsers on this host, until ctx ends. It
// returns at once, with the page's URL. Whoever knows that can see the desktop.
func (d *Desktop) View(ctx context.Context, options ViewOptions) (url string, err error) {
	client, err := fs.Sub(d.machine.Image(), noVNC)
	if err == nil {
		_, err = fs.ReadFile(client, "core/rfb.js")
	}
	if err != nil {
		return "", hint.Wrap(fmt.Errorf("cannot read noVNC from the guest's image: %w", err), `build the image with "imgbuild rootfs --gui"`)
	}
	address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), options.Port)
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return "", hint.Wrap(failed("serve the desktop", err), "choose another port")
	}
	handler, url := viewer.New(viewer.Options{
		Host: listener.Addr().String(), NoVNC: client, Control: options.Control,
		Dial: func(ctx context.Context) (net.Conn, error) { return d.machine.Dial(ctx, screenSocket) },
	})
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	go server.Serve(listener) //nolint:errcheck // it ends only by the Close below
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return url, nil
}
