//go:build linux

package dropin

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
)

const (
	execPort   = 0x5001
	persistent = "/root/.cache"
)

// TestBase follows the host from boot to stop. Each step needs those before it.
func TestBase(t *testing.T) {
	t.Parallel()
	root, volume := overlay(t, "base.vhdx"), filepath.Join(t.TempDir(), "volume.qcow2")
	disktest.Run(t, "qemu-img", "create", "-f", "qcow2", volume, "1G")
	g := boot(t, root, volume)

	// These two take a while to give up, which they do beside the other steps.
	noLabel := g.send(t, "labelfind absent 2>/dev/null; echo $?")
	noServer := g.send(t, "@mount 999 ws /mnt/ws")

	t.Run("initrd", g.testInitrd)
	dir := g.mountShares(t)
	g.mountRoot(t)
	g.bindShares(t)
	t.Run("shares", func(t *testing.T) { g.testShares(t, dir) })
	t.Run("root", g.testRoot)
	g.mountVolume(t)
	g.provision(t, dir)
	g.startExecAgent(t, dir)
	g.configureNetwork(t)
	matches(t, "the network", g.exec(t, "cat /etc/resolv.conf; ip route show default"), "nameserver 192.0.2.1\ndefault via 192.0.2.1 dev eth0")
	t.Run("requests", g.testRequests)
	t.Run("mount failures", g.testMountFailures)

	matches(t, "labelfind of no disk", reply(t, noLabel), "1")
	matches(t, "@mount of no server", reply(t, noServer), "MOUNT-FAIL step=connect .+")
	t.Run("restart", g.testRestart)

	matches(t, "a last write", g.exec(t, "echo kept >"+persistent+"/late; echo kept >/root/late"), "")
	g.expect(t, "sync; umount /mnt/root"+persistent+"; sync", "")
	g.terminate()
	t.Run("disks after stop", func(t *testing.T) { testStopped(t, root, volume) })
}

func (g *guest) testShares(t *testing.T, dir string) {
	for _, share := range shares {
		check(t, os.WriteFile(filepath.Join(dir, share.name, "in"), []byte(share.name), 0o644))
		g.expect(t, inImage("cd "+quote(share.boundAt)+" && cat in >out"), "")
		matches(t, "the copy in "+share.name, readFile(t, filepath.Join(dir, share.name, "out")), share.name)
	}
	g.expect(t, "grep ' /mnt/ws ' /proc/mounts", `.* 9p .*aname=ws,cache=\w+,.*msize=262144,trans=fd.*`)
}

func (g *guest) testRoot(t *testing.T) {
	g.expect(t, inImage(`for tool in python3 mkfs.ext4 blkid mount grep node npm curl wget tar gzip git ssh ps less nano rg unzip xz; do `+
		`command -v $tool >/dev/null || echo "no $tool"; done`), "")
	g.expect(t, inImage("stat -c %F /etc/resolv.conf; getconf GNU_LIBC_VERSION; node --version; grep -c BEGIN /etc/ssl/certs/ca-certificates.crt"),
		`regular file\nglibc [\d.]+\nv[\d.]+\n\d{2,}`)
	g.expect(t, inImage("df -BM --output=avail / | tail -n 1"), `5\d{3}M`)
}

func (g *guest) mountVolume(t *testing.T) {
	t.Helper()
	g.plug(t, 1)
	eventually(t, "the volume is there", func() bool { return g.ask(t, "head -c 0 /dev/sdb") == "" })
	label := fmt.Sprintf("pv-%.4x", sha256.Sum256([]byte(persistent)))
	request := inImage(fmt.Sprintf(`device=$(blkid -L %s) || { mkfs.ext4 -q -L %[1]s /dev/sdb && device=/dev/sdb && echo formatted; }; `+
		`mkdir -p %s && mount -t ext4 "$device" %[2]s && echo PV-OK`, label, persistent))
	g.expect(t, request, "formatted\nPV-OK")
	// A later boot must find it by its label.
	g.expect(t, "umount /mnt/root"+persistent+"; labelfind "+label, "/dev/sdb")
	g.expect(t, request, "PV-OK")
}

func (g *guest) provision(t *testing.T, dir string) {
	t.Helper()
	script := "echo provisioned >" + persistent + "/mark\nid -un\necho warning >&2\n"
	check(t, os.WriteFile(filepath.Join(dir, "cfg", "provision.sh"), []byte(script), 0o644))
	g.expect(t, enter+"sh /run/openshrimp/provision.sh; echo PROVISION-DONE", "root\nwarning\nPROVISION-DONE")
}

func (g *guest) startExecAgent(t *testing.T, dir string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, "cfg", "exec_agent.py"), []byte(readFile(t, "testdata/exec_agent.py")), 0o644))
	g.expect(t, fmt.Sprintf("%spython3 /run/openshrimp/exec_agent.py %d </dev/null >/tmp/exec-agent.log 2>&1 &", enter, execPort), "")
	g.probe(t, execPort)
}

// exec runs a script through the Python service.
func (g *guest) exec(t *testing.T, script string) string {
	t.Helper()
	stream, err := g.dial(execPort)
	check(t, err)
	_, err = io.WriteString(stream, script+"\n")
	check(t, err)
	return reply(t, stream)
}

func testStopped(t *testing.T, root, volume string) {
	raw := func(disk string) string {
		disktest.Run(t, "qemu-img", "convert", "-f", "qcow2", "-O", "raw", disk, disk+".raw")
		return disk + ".raw"
	}
	root, volume = raw(root), raw(volume)
	disktest.Fsck(t, volume)
	if features := disktest.Debugfs(t, volume, "features"); strings.Contains(features, "needs_recovery") {
		t.Errorf("the volume was not unmounted: %s", features)
	}
	matches(t, "the volume", disktest.Debugfs(t, volume, "cat mark")+disktest.Debugfs(t, volume, "cat late"), "provisioned\nkept")

	// The host never unmounts the root, so its journal must be enough.
	matches(t, "the root's features", disktest.Debugfs(t, root, "features"), ".*has_journal.*needs_recovery.*")
	disktest.Run(t, "e2fsck", "-p", "-E", "journal_only", root)
	matches(t, "the root", disktest.Debugfs(t, root, "cat /root/late"), "kept")
	disktest.Run(t, "e2fsck", "-f", "-n", root)
}
