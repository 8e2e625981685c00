package wine

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

// TestImgbuild adds to the transcripts that TestUnits runs what takes both systems.
func TestImgbuild(t *testing.T) {
	m := newMachine(t)
	exe, dir := m.build(t, "build", "./cmd/imgbuild", "imgbuild"), m.hostPath(`C:\Zoë's images`)
	must(t, os.Mkdir(dir, 0o755))

	run(t, exec.Command("tar", "-czf", dir+"/etc.tar.gz", "-C", m.installation, "etc"))
	run(t, exec.Command(testenv.Binary(t, "imgbuild"), "pack", dir+"/etc.tar.gz", "--size", "64M", "--out", dir+"/linux.vhdx"))
	run(t, m.command(t, dir, "wine", exe, "pack", "etc.tar.gz", "--size", "64M", "--out", `C:\Zoë's images\windows.vhdx`))
	onLinux, err := os.ReadFile(dir + "/linux.vhdx")
	must(t, err)
	if onWindows, err := os.ReadFile(dir + "/windows.vhdx"); !bytes.Equal(onWindows, onLinux) {
		t.Errorf("pack gives other bytes on Windows than on Linux (%v)", err)
	}
	if out := run(t, m.command(t, dir, "wine", exe, "inspect", "linux.vhdx")); !strings.Contains(out, "64 MiB") {
		t.Errorf("inspect says:\n%s", out)
	}

	const inWSL = `imgbuild rootfs --gui --recipe '/mnt/c/Zoë'\''s images/tools.yaml'`
	out, err := m.command(t, dir, "wine", exe, "rootfs", "--gui", "--recipe", `C:\Zoë's images\tools.yaml`).CombinedOutput()
	if err == nil || !strings.Contains(string(out), inWSL) {
		t.Errorf("rootfs ended with %v, and says:\n%s", err, out)
	}
}
