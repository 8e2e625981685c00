package wine

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/guest"
)

// TestTheAgentDialsVsock covers the part of the guest that the stand-in has to
// swap for a serial port: the dial, and the next one after a cut.
func TestTheAgentDialsVsock(t *testing.T) {
	images := testenv.Images(t, "kernel", "initrd.img", "modules.img")
	identity := link.Identity{Secret: link.NewSecret(), Versions: link.Versions{Oldest: protocol.Version, Newest: protocol.Version}}
	plan := engine.Plan{ID: "vsock", Kernel: filepath.Join(images, "kernel"), Initrd: initrdWithRelay(t, images, identity.Secret), MemoryMB: 512, CPUs: 1}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()

	var console bytes.Buffer
	vm, err := bootQEMU(t, protocol.LinkLoopback)(ctx, plan, "hatchery.link=vsock console=ttyS0 quiet panic=-1 rdinit=/relay", &console)
	must(t, err)
	defer func() {
		must(t, vm.Stop())
		if t.Failed() || strings.Count(console.String(), "relaying from local(1)") < 2 {
			t.Errorf("want two connections over vsock; the console says:\n%s", &console)
		}
	}()
	conn := link.NewConn()
	streams := mux.Client(conn)
	defer streams.Close()
	for range 2 {
		wire, err := vm.Accept(ctx)
		must(t, err)
		_, err = identity.Answer(wire)
		must(t, err)
		go conn.Carry(wire) //nolint:errcheck // It ends with the cut below.
		must(t, guest.Client{Open: streams.Open}.Call(ctx, protocol.Request{Clock: time.Now()}))
		wire.Close()
	}
}

func initrdWithRelay(t *testing.T, images string, secret link.Secret) string {
	relay, path := filepath.Join(t.TempDir(), "relay"), filepath.Join(t.TempDir(), "initrd.img")
	build := exec.Command("go", "build", "-trimpath", "-o", relay, "./testdata/relay")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	run(t, build)
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		must(t, err)
		return data
	}
	var initrd bytes.Buffer
	for _, name := range []string{"initrd.img", "modules.img"} {
		initrd.Write(read(filepath.Join(images, name)))
		initrd.Write(cpio.Padding(int64(initrd.Len())))
	}
	must(t, cpio.Write(&initrd, time.Unix(0, 0),
		cpio.Entry{Name: "relay", Mode: 0o755, Data: read(relay)},
		cpio.Entry{Name: protocol.SecretFile, Mode: 0o600, Data: secret[:]}))
	must(t, os.WriteFile(path, initrd.Bytes(), 0o600))
	return path
}
