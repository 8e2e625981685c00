//go:build linux

package dropin

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hugelgupf/p9/fsimpl/localfs"
	"github.com/hugelgupf/p9/p9"

	"github.com/hatchery/hatchery/internal/link/mux"
)

const (
	controlPort    = 0x5000
	firstSharePort = 564
	shareOptions   = "version=9p2000.L,msize=262144,cache=mmap"

	// enter is what the host puts before a command that is to run in the image.
	enter = "chroot /mnt/root /usr/bin/env HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "
	// workspace is C:\Users\Zoë\my project, as the guest has it.
	workspace = "/Users/Zoë/my project"
)

// shares are in the order of their ports.
var shares = []struct{ name, boundAt string }{
	{"ws", workspace}, {"home", "/root/.claude"}, {"cfg", "/run/openshrimp"}, {"tasktmp", "/tmp/claude-0"},
	{"add0", "/data"}, {"srv0", "/root/served"},
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// inImage returns a request that runs a script in the image.
func inImage(script string) string { return enter + "sh -c " + quote(script) }

// send makes a request, and leaves its reply to be read.
func (g *guest) send(t *testing.T, request string) *mux.Stream {
	t.Helper()
	stream, err := g.dial(controlPort)
	check(t, err)
	_, err = io.WriteString(stream, request+"\n")
	check(t, err)
	return stream
}

// reply reads until the guest closes the connection.
func reply(t *testing.T, stream *mux.Stream) string {
	t.Helper()
	defer stream.Close()
	check(t, stream.SetReadDeadline(time.Now().Add(patience)))
	text, err := io.ReadAll(stream)
	check(t, err)
	return string(text)
}

func (g *guest) ask(t *testing.T, request string) string {
	t.Helper()
	return strings.TrimSpace(reply(t, g.send(t, request)))
}

func (g *guest) expect(t *testing.T, request, pattern string) {
	t.Helper()
	matches(t, request, g.ask(t, request), pattern)
}

// probe waits for a port as the host does: by connecting, and hanging up.
func (g *guest) probe(t *testing.T, port uint32) {
	t.Helper()
	eventually(t, fmt.Sprint("the guest listens on ", port), func() bool {
		stream, err := g.dial(port)
		return err == nil && stream.Close() == nil
	})
}

// serveShare serves a directory to the guest's next connection to the port.
func (g *guest) serveShare(t *testing.T, port uint32, dir string) {
	t.Helper()
	stream, err := g.listen(port)
	check(t, err)
	go func() { _ = p9.NewServer(localfs.Attacher(dir)).Handle(stream, stream) }() // it ends with the guest
}

// mountShares returns the host's directory that holds each share by its name.
func (g *guest) mountShares(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for i, share := range shares {
		// The server takes an aname for a path, so a wrong one shows.
		check(t, os.Mkdir(filepath.Join(dir, share.name), 0o755))
		port := firstSharePort + uint32(i)
		g.serveShare(t, port, dir)
		g.expect(t, fmt.Sprintf("@mount %d %s /mnt/%[2]s %s", port, share.name, shareOptions), "MOUNT-OK .*")
	}
	return dir
}

// mountRoot plugs the root disk in only once labelfind is looking for it.
func (g *guest) mountRoot(t *testing.T) {
	t.Helper()
	mounting := g.send(t, `dev=$(labelfind clauderoot); echo "$? $dev"; mount -t ext4 "$dev" /mnt/root && echo ROOT-MOUNT-OK`)
	eventually(t, "labelfind runs", func() bool { return g.ask(t, `ps -o args | grep -c '^\({.*} \)\?labelfind clauderoot'`) != "0" })
	g.plug(t, 0)
	matches(t, "mounting the root", reply(t, mounting), "0 /dev/sda\nROOT-MOUNT-OK")
	g.expect(t, "cd /mnt/root; mount -t proc proc proc; mount -t sysfs sysfs sys; mount -t devtmpfs dev dev", "")
}

func (g *guest) bindShares(t *testing.T) {
	t.Helper()
	for _, share := range shares {
		g.expect(t, fmt.Sprintf("mkdir -p %s && mount -o bind /mnt/%s %[1]s", quote("/mnt/root"+share.boundAt), share.name), "")
	}
}

// configureNetwork has one end of a veth pair stand in for Hyper-V's adapter.
func (g *guest) configureNetwork(t *testing.T) {
	t.Helper()
	for _, request := range []string{
		inImage("ip link add eth0 type veth peer name switch && ip link set switch up"),
		"ip link set lo up",
		"ip link set eth0 up",
		"ip addr add 192.0.2.2/24 dev eth0",
		"ip route add default via 192.0.2.1",
		`printf 'nameserver 192.0.2.1\n' >/etc/resolv.conf; cp /etc/resolv.conf /mnt/root/etc/resolv.conf`,
	} {
		g.expect(t, request, "")
	}
}
