package conformance

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	reader "github.com/cavaliergopher/cpio"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
)

// OpenShrimp's control port gives a root shell outside the sandbox's mounts to
// whoever connects, so it must stay shut under our runtime.
func TestNoOpenShrimpListener(t *testing.T) {
	useKernelWithLoopback(t)
	s := newProject(t, "sandbox: {network: {mode: none}}").boot(t)
	// The second attempt shows that the first would have met a listener.
	const attempts = `
import socket
def vsock(): return socket.socket(socket.AF_VSOCK, socket.SOCK_STREAM)
def attempt(): print("shut" if vsock().connect_ex((1, 0x5000)) else "open")
attempt()
listener = vsock()
listener.bind((socket.VMADDR_CID_ANY, 0x5000))
listener.listen()
attempt()`
	equal(t, "the port, without and with a listener of our own", s.sh(t, `python3 -c "$1"`, attempts), "shut\nopen")
}

// useKernelWithLoopback has the test's guests load vsock and its loopback as
// they boot, as if they were built in. Without vsock, nothing could listen.
func useKernelWithLoopback(t *testing.T) {
	t.Helper()
	images, dir := must(filepath.Abs(testenv.Images(t, "kernel", "modules.img", "initrd.img")))(t), t.TempDir()
	modules := readFile(t, filepath.Join(images, "modules.img"))
	common := cpio.Entry{Mode: 0o644}
	for archive := reader.NewReader(bytes.NewBufferString(modules)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		if list := protocol.ModuleList(path.Base(header.Name)); list == protocol.ModulesCommon || list == protocol.ModulesLoopback {
			common.Name = path.Join(path.Dir(header.Name), string(protocol.ModulesCommon))
			common.Data = append(common.Data, must(io.ReadAll(archive))(t)...)
		}
	}
	amended := bytes.NewBufferString(modules)
	check(t, cpio.Write(amended, time.Time{}, common))
	check(t, os.WriteFile(filepath.Join(dir, "modules.img"), amended.Bytes(), 0o644))
	writeFile(t, filepath.Join(dir, "kernel"), readFile(t, filepath.Join(images, "kernel")))
	t.Setenv("HATCHERY_KERNEL", filepath.Join(dir, "kernel"))
}
