//go:build linux

package dropin

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func (g *guest) testInitrd(t *testing.T) {
	for _, c := range []struct{ request, want string }{
		{"for dir in /tmp /etc /mnt/ws /mnt/home /mnt/cfg /mnt/tasktmp /mnt/root; do test -d $dir || echo no $dir; done", ""},
		{"for applet in sh mount umount mkdir chroot setsid ip printf cp echo sync cat sleep grep kill labelfind; do test -x /bin/$applet || echo no $applet; done", ""},
		{"/bin/grep -cE ' (/proc proc|/sys sysfs|/dev devtmpfs) ' /proc/mounts", "3"},
		{"id -u; /bin/echo $PATH; /bin/printf %s error >&2", "0\n/bin\nerror"},
		{"/bin/setsid /bin/sleep 0 && /bin/kill -0 1 && /bin/cat /proc/1/comm", "init"},
		{"labelfind; echo $?", "usage: .*\n2"},
		{"labelfind one two; echo $?", "usage: .*\n2"},
	} {
		g.expect(t, c.request, c.want)
	}
}

func (g *guest) testRequests(t *testing.T) {
	// Neither of these can end unless the other runs.
	g.expect(t, "mkfifo /tmp/pipe", "")
	reader := g.send(t, "cat /tmp/pipe")
	g.expect(t, "echo side by side >/tmp/pipe", "")
	matches(t, "the first request", reply(t, reader), "side by side")

	// The job holds the request's output, and writes to it after the reply's end.
	g.expect(t, "(read -r word </tmp/pipe; echo unheard && echo $word >/tmp/job) & echo started", "started")
	g.expect(t, "echo outlived >/tmp/pipe", "")
	eventually(t, "the job has finished", func() bool { return g.ask(t, "cat /tmp/job") == "outlived" })
	eventually(t, "it is reaped", func() bool { return g.ask(t, "ps -o stat | grep -c Z") == "0" })

	if got := len(reply(t, g.send(t, "head -c 3000000 /dev/zero"))); got != 3000000 {
		t.Errorf("a long reply has %d bytes", got)
	}
	g.expect(t, "", "")
	g.expect(t, "absent", ".*absent: not found")
	longest := "echo fits #" + strings.Repeat("x", 4095-len("echo fits #"))
	g.expect(t, longest, "fits")
	g.expect(t, longest+"x", "the request is longer than 4095 bytes")

	cut, err := g.dial(controlPort)
	check(t, err)
	_, err = io.WriteString(cut, "echo half")
	check(t, err)
	check(t, cut.CloseWrite())
	matches(t, "half a request", reply(t, cut), "the request does not end in a newline.*")
}

func (g *guest) testMountFailures(t *testing.T) {
	const port = 600
	g.expect(t, "@mount 564 ws", "MOUNT-FAIL step=parse .+")
	g.expect(t, "@mount port ws /mnt/ws", "MOUNT-FAIL step=parse .+")
	g.serveShare(t, port, t.TempDir())
	g.expect(t, fmt.Sprintf("@mount %d absent /mnt/new %s", port, shareOptions), "MOUNT-FAIL step=mount .+")

	g.expect(t, "@umount /mnt/add0", "UMOUNT-OK .*")
	g.expect(t, "ls /mnt/add0", "")
	g.expect(t, "@umount /mnt/add0", "UMOUNT-FAIL .+")
	g.expect(t, "@umount", "UMOUNT-FAIL .+")
}

func (g *guest) testRestart(t *testing.T) {
	g.expect(t, "kill -KILL $PPID", "")
	eventually(t, "the control server is back", func() bool { return g.timesReady(t) == 2 })
	g.expect(t, "cat /mnt/ws/in", "ws")
	matches(t, "the Python service", g.exec(t, "cat /run/openshrimp/in"), "cfg")
}
