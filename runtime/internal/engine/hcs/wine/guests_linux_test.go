package wine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs/internal/standin"
	"github.com/hatchery/hatchery/runtime/internal/engine/qemu"
)

// bootQEMU boots real guests with the kernel command line that it is given,
// but for a link by vsock, which becomes the named one.
func bootQEMU(t *testing.T, link string) standin.Boot {
	// The engine has no setting for a command line, but QEMU heeds the last
	// -append. The first argument keeps that engine from counting the VM as its own.
	const program = "qemu-system-x86_64"
	const wrapper = "#!/bin/sh\n" + `exec "$REAL_QEMU" -no-user-config "$@" -append "$(cat "${0%/*}/$2")"`
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, program), []byte(wrapper), 0o755))
	t.Setenv("REAL_QEMU", testenv.Tool(t, program))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	return func(ctx context.Context, plan engine.Plan, cmdline string, console io.Writer) (engine.VM, error) {
		before, after, found := strings.Cut(cmdline, protocol.LinkParameter+"="+protocol.LinkVsock)
		if !found {
			return nil, fmt.Errorf("a guest with the command line %q would not dial the host", cmdline)
		}
		cmdline = before + protocol.LinkParameter + "=" + link + after + " mitigations=off no_timer_check"
		if err := os.WriteFile(filepath.Join(dir, "hatchery-"+plan.ID), []byte(cmdline), 0o644); err != nil {
			return nil, err
		}
		return qemu.New().Start(ctx, plan, console)
	}
}

// An echoGuest is enough of a guest for the engine's unit tests. It greets on
// its console, dials again after each cut, sends back each line, and powers
// off at the line "off".
type echoGuest struct {
	ctx  context.Context
	off  context.CancelFunc
	idle chan struct{} // holds a token while there is no connection
}

func bootEcho(ctx context.Context, plan engine.Plan, _ string, console io.Writer) (engine.VM, error) {
	fmt.Fprintf(console, "booted with %d MB\n", plan.MemoryMB)
	g := &echoGuest{idle: make(chan struct{}, 1)}
	g.ctx, g.off = context.WithCancel(ctx)
	g.idle <- struct{}{}
	return g, nil
}

func (g *echoGuest) Accept(context.Context) (net.Conn, error) {
	select {
	case <-g.idle:
	case <-g.ctx.Done():
		return nil, errors.New("the guest is off")
	}
	host, guest := net.Pipe()
	context.AfterFunc(g.ctx, func() { guest.Close() })
	go func() {
		for lines := bufio.NewScanner(guest); lines.Scan(); fmt.Fprintln(guest, lines.Text()) {
			if lines.Text() == "off" {
				g.off()
				return
			}
		}
		g.idle <- struct{}{}
	}()
	return host, nil
}

func (g *echoGuest) Done() <-chan struct{} { return g.ctx.Done() }

func (g *echoGuest) Stop() error {
	g.off()
	return nil
}
