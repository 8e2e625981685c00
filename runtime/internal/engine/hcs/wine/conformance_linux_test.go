package wine

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
)

// TestConformance runs the suite as it runs on Windows, with runtime.exe and
// the HCS engine. Behind the stand-in, QEMU boots the real images.
func TestConformance(t *testing.T) {
	images := testenv.Images(t, "kernel", "modules.img", "initrd.img", "base.vhdx")
	m := newMachine(t)
	m.installHCS(t, bootQEMU(t, protocol.LinkSerial))
	m.shared = append(m.shared, images)
	m.env = append(m.env, `HATCHERY_TEST_BIN=C:\bin`, "HATCHERY_TEST_IMAGES="+windowsPath(images))
	// The case that installs packages needs the way to the registries that this host has.
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		run(t, exec.Command("cp", "--dereference", file, m.hostPath(`C:\ca.pem`)))
		m.env = append(m.env, `SSL_CERT_FILE=C:\ca.pem`)
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		m.env = append(m.env, name+"="+cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name))))
	}
	for _, name := range []string{"runtime", "imgbuild"} {
		m.build(t, "build", "./cmd/"+name, name)
	}
	m.test(t, conformance, "-test.timeout=60m")
}
