//go:build linux

package dropin

import (
	"encoding/base64"
	"fmt"
	"image/color"
	"testing"
)

const startDesktop = enter + "/bin/bash /usr/local/bin/start-weston.sh"

// onDesktop returns a request that runs a script as a client of the compositor.
func onDesktop(script string) string {
	return inImage(`export XDG_RUNTIME_DIR=/run/user/0 WAYLAND_DISPLAY=$(cat /run/user/0/wayland-display); ` + script)
}

func TestDesktop(t *testing.T) {
	t.Parallel()
	root := overlay(t, "base-gui.vhdx")
	g := boot(t, root)
	g.mountShares(t)
	g.mountRoot(t)
	// This is before anything hides the image's own /run and /tmp.
	const findKeys = `grep -rlIs -e '-BEGIN [A-Z ]*PRIVATE KEY-' /etc /opt /root /home /run /tmp /usr/local --exclude-dir=openshrimp; true`
	g.expect(t, inImage(findKeys), "")
	g.expect(t, "cd /mnt/root; mkdir -p dev/pts dev/shm && mount -t devpts devpts dev/pts && "+
		"for dir in dev/shm run tmp; do mount -t tmpfs tmpfs $dir; done && echo GUI-MOUNT-OK", "GUI-MOUNT-OK")
	g.bindShares(t)
	g.configureNetwork(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(g.ask(t, "cat /tmp/desktop.log /mnt/root/run/user/0/weston/log"))
		}
	})

	magenta := g.paintTerminals(t, 5, 0, 5)
	g.expect(t, "setsid "+startDesktop+" </dev/null >/tmp/desktop.log 2>&1 &", "")
	g.probe(t, rdpPort)
	t.Run("picture and clipboard", func(t *testing.T) {
		g.view(t).await(t, "terminal", magenta)
		g.testClipboard(t)
	})
	t.Run("the key is new", func(t *testing.T) {
		g.expect(t, inImage(findKeys), "/run/user/0/weston/tls.key")
	})
	t.Run("no network port", g.testNoPort)
	t.Run("a second start", func(t *testing.T) {
		g.expect(t, startDesktop, "the desktop is running already")
	})
	t.Run("weston comes back", func(t *testing.T) {
		green := g.paintTerminals(t, 0, 5, 0)
		g.expect(t, inImage("kill -KILL $(pgrep -x weston)"), "")
		eventually(t, "a second terminal has started", func() bool { return g.ask(t, "grep -c . /mnt/root/tmp/terminals") == "2" })
		g.probe(t, rdpPort)
		g.view(t).await(t, "terminal", green)
	})
}

// paintTerminals has new terminals fill themselves with a colour of xterm's
// cube, whose sides go from 0 to 5. Each also leaves a job behind that outlives
// the compositor, and a line in /tmp/terminals.
func (g *guest) paintTerminals(t *testing.T, red, green, blue uint8) color.RGBA {
	t.Helper()
	script := fmt.Sprintf(`printf '\033[48;5;%dm%%1200s\033[m\n'; setsid -f sleep 9999; echo started >>/tmp/terminals`, 16+36*red+6*green+blue)
	g.expect(t, "printf %s "+quote(script)+" >/mnt/root/root/.bashrc", "")
	const step = 255 / 6 // as weston-terminal draws the cube
	return color.RGBA{R: step * red, G: step * green, B: step * blue}
}

// testClipboard needs a client: weston has no seat without one.
func (g *guest) testClipboard(t *testing.T) {
	const text = "Zoë's \"größe\" ж"
	g.expect(t, onDesktop("echo "+base64.StdEncoding.EncodeToString([]byte(text))+" | base64 -d | setsid wl-copy"), "")
	eventually(t, "the text is pasted", func() bool { return g.ask(t, onDesktop("wl-paste --no-newline")) == text })
}

func (g *guest) testNoPort(t *testing.T) {
	listeners := inImage("ss --no-header --listening --numeric --tcp --udp")
	g.expect(t, listeners, "")
	// The same question does show a port that is open.
	g.expect(t, inImage("socat TCP-LISTEN:8000,bind=127.0.0.1 /dev/null &"), "")
	eventually(t, "an open port shows", func() bool { return g.ask(t, listeners) != "" })
}
