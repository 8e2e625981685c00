//go:build linux

package dropin

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/testenv"
)

const (
	// patience bounds one step, emulated on a busy machine.
	patience = 8 * time.Minute

	hostCommandLine = "console=ttyS0,115200 8250_core.nr_uarts=1 8250_core.skip_txen_test=1 panic=-1 loglevel=4"
	readyMarker     = "AGENT-LISTENING"
)

var check = disktest.Must

// A guest is a VM that was started as OpenShrimp starts one.
type guest struct {
	terminate func()
	console   string // a file
	monitor   net.Conn
	replies   *json.Decoder
	bridge    *mux.Session
}

// boot returns once the guest has printed its readiness line. Its disks, which
// are qcow2 files, are missing until [guest.plug].
func boot(t *testing.T, disks ...string) *guest {
	t.Helper()
	images := testenv.Images(t, "kernel", "initrd.img", "modules.img")
	g := &guest{console: filepath.Join(t.TempDir(), "console")}
	qemu := exec.Command(testenv.Tool(t, "qemu-system-x86_64"),
		"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-m", "2048",
		"-machine", "q35,sata=off,smbus=off,vmport=off", "-accel", "tcg", "-cpu", "max,la57=off,erms=off,fsrm=off",
		"-kernel", filepath.Join(images, "kernel"), "-initrd", initrdWithBridge(t, images),
		"-append", hostCommandLine+" rdinit=/bridge mitigations=off no_timer_check",
		"-serial", "stdio",
		"-chardev", "socket,id=monitor,fd=3", "-mon", "chardev=monitor,mode=control",
		"-chardev", "socket,id=bridge,fd=4", "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=bridge",
		"-device", "virtio-scsi-pci")
	for lun, disk := range disks {
		qemu.Args = append(qemu.Args, "-drive", fmt.Sprintf("if=none,format=qcow2,id=disk%d,file=%s", lun, strings.ReplaceAll(disk, ",", ",,")))
	}
	g.monitor = inherit(t, qemu)
	g.replies = json.NewDecoder(g.monitor)
	serial := inherit(t, qemu)
	g.terminate = start(t, qemu, g.console)

	g.manage(t, `{"execute": "qmp_capabilities"}`)
	_, err := io.ReadFull(serial, make([]byte, 1))
	check(t, err)
	check(t, serial.SetDeadline(time.Time{}))
	g.bridge = mux.Client(serial)
	t.Cleanup(func() { _ = g.bridge.Close() })
	eventually(t, "the guest is ready", func() bool { return g.timesReady(t) == 1 })
	return g
}

// initrdWithBridge also adds the modules that WSL's kernel has built in.
func initrdWithBridge(t *testing.T, images string) string {
	t.Helper()
	bridge, path := filepath.Join(t.TempDir(), "bridge"), filepath.Join(t.TempDir(), "initrd.img")
	build := exec.CommandContext(t.Context(), testenv.Tool(t, "go"), "build", "-trimpath", "-ldflags=-s", "-o", bridge, "./testdata/bridge")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=amd64"), os.Stderr
	check(t, build.Run())
	initrd := bytes.NewBufferString(readFile(t, filepath.Join(images, "initrd.img")) + readFile(t, filepath.Join(images, "modules.img")))
	check(t, cpio.Write(initrd, time.Time{}, cpio.Entry{Name: "bridge", Mode: 0o755, Data: []byte(readFile(t, bridge))}))
	check(t, os.WriteFile(path, initrd.Bytes(), 0o644))
	return path
}

// inherit returns a connection to the next descriptor that cmd inherits.
func inherit(t *testing.T, cmd *exec.Cmd) net.Conn {
	t.Helper()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	ours := os.NewFile(uintptr(pair[0]), "ours")
	defer ours.Close()
	cmd.ExtraFiles = append(cmd.ExtraFiles, os.NewFile(uintptr(pair[1]), "theirs"))
	conn, err := net.FileConn(ours)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

func (g *guest) timesReady(t *testing.T) int {
	t.Helper()
	return strings.Count(readFile(t, g.console), readyMarker)
}

// manage has QEMU carry out a QMP command.
func (g *guest) manage(t *testing.T, command string) {
	t.Helper()
	check(t, g.monitor.SetDeadline(time.Now().Add(patience)))
	_, err := fmt.Fprintln(g.monitor, command)
	check(t, err)
	var reply struct{ Return, Error json.RawMessage }
	for reply.Return == nil { // the greeting and events have neither
		if check(t, g.replies.Decode(&reply)); reply.Error != nil {
			t.Fatalf("QEMU refuses %s: %s", command, reply.Error)
		}
	}
}

// plug attaches one of the disks given to [boot].
func (g *guest) plug(t *testing.T, lun int) {
	t.Helper()
	g.manage(t, fmt.Sprintf(`{"execute": "device_add", "arguments": {"driver": "scsi-hd", "drive": "disk%d", "scsi-id": 0, "lun": %[1]d}}`, lun))
}

// dial connects to a vsock port of the guest.
func (g *guest) dial(port uint32) (*mux.Stream, error) { return g.order(port, 0) }

// listen returns what will be the guest's next connection to a port of the host.
func (g *guest) listen(port uint32) (*mux.Stream, error) { return g.order(port, 1) }

func (g *guest) order(port uint32, listen byte) (*mux.Stream, error) {
	stream, err := g.bridge.Open()
	if err != nil {
		return nil, err
	}
	if _, err = stream.Write(append(binary.BigEndian.AppendUint32(nil, port), listen)); err == nil {
		_, err = io.ReadFull(stream, make([]byte, 1))
	}
	if err != nil {
		_ = stream.Close()
		return nil, fmt.Errorf("cannot use vsock port %d: %w", port, err)
	}
	return stream, nil
}

// overlay returns a disk that starts as a built image, and leaves that as it is.
func overlay(t *testing.T, image string) string {
	t.Helper()
	backing, err := filepath.Abs(filepath.Join(testenv.Images(t, image), image))
	check(t, err)
	path := filepath.Join(t.TempDir(), "root.qcow2")
	disktest.Run(t, "qemu-img", "create", "-f", "qcow2", "-F", "vhdx", "-b", backing, path)
	return path
}
