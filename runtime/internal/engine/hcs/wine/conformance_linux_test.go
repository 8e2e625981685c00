package wine

import (
	"path/filepath"
	"testing"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
)

// TestConformance runs the suite as it runs on Windows, with runtime.exe and
// the HCS engine. Behind the stand-in, QEMU boots the real images.
func TestConformance(t *testing.T) {
	images, err := filepath.EvalSymlinks(testenv.Images(t, "kernel", "modules.img", "initrd.img", "base.vhdx"))
	must(t, err)
	m := newMachine(t)
	m.installHCS(t, bootQEMU(t, protocol.LinkSerial))
	m.shared = append(m.shared, images)
	m.env = append(m.env, `HATCHERY_TEST_BIN=C:\bin`, "HATCHERY_TEST_IMAGES="+windowsPath(images))
	for _, name := range []string{"runtime", "imgbuild"} {
		m.build(t, "build", "./cmd/"+name, name)
	}
	m.test(t, conformance, "-test.timeout=60m")
}
