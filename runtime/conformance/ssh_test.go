package conformance

import (
	"bufio"
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

func TestSSH(t *testing.T) {
	s, dir := shared(t), t.TempDir()
	config := filepath.Join(dir, "config")
	writeFile(t, config, s.cli(t, "ssh", "box", "--print-config").succeeded(t))
	// The clients run in another directory, and know nothing of the store.
	client := func(t *testing.T, name, input string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(bounded(t), testenv.Tool(t, name), append([]string{"-F", config}, args...)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
		return cmd
	}
	noise := make([]byte, 3<<20)
	_, _ = rand.Read(noise)

	t.Run("runtime ssh", func(t *testing.T) {
		testenv.Tool(t, "ssh")
		got := s.cli(t, "ssh", "box", "--", "-F", "none", `echo "$USER $PWD ${BASH##*/}"; echo complaint >&2; exit 7`)
		equal(t, "the result", got, result{"claude /workspace bash\n", "complaint\n", 7})
	})
	t.Run("binary streams", func(t *testing.T) {
		equal(t, "the output is the input", finish(t, client(t, "ssh", string(noise), "hatchery-box", "cat")).stdout == string(noise), true)
	})
	t.Run("a user and variables", func(t *testing.T) {
		equal(t, "the output", finish(t, client(t, "ssh", "", "-o", "SetEnv A=b", "root@hatchery-box", "echo $UID $A")).succeeded(t), "0 b")
		unknown := finish(t, client(t, "ssh", "", "nobody-here@hatchery-box", "true"))
		contains(t, "the error", unknown.stderr, "nobody-here")
		equal(t, "it failed", unknown.status != 0, true)
	})
	t.Run("a shell", func(t *testing.T) {
		contains(t, "with a terminal", finish(t, client(t, "ssh", "tty; exit\n", "-tt", "hatchery-box")).succeeded(t), "/dev/pts/")
		// Editors start their servers so.
		equal(t, "without one", finish(t, client(t, "ssh", "echo $((6*7))\n", "-T", "hatchery-box")).succeeded(t), "42")
	})
	t.Run("scp and sftp", func(t *testing.T) {
		writeFile(t, filepath.Join(dir, "tree", "größe 1"), string(noise))
		finish(t, client(t, "scp", "", "-rp", "tree", "hatchery-box:/tmp/ssh")).succeeded(t)
		equal(t, "the copy", s.sh(t, `stat -c '%U %s' /tmp/ssh/*`), "claude 3145728")
		finish(t, client(t, "sftp", "cd /tmp/ssh\nmkdir sub\nrename 'größe 1' sub/file\nget -r sub back\nrm sub/file\n", "-b", "-", "hatchery-box")).succeeded(t)
		equal(t, "what came back is what went", readFile(t, filepath.Join(dir, "back", "file")) == string(noise), true)
		equal(t, "what is left", s.sh(t, `find /tmp/ssh`), "/tmp/ssh\n/tmp/ssh/sub")
	})
	t.Run("-L", func(t *testing.T) {
		s.serveInGuest(t, 7102)
		port := freePort(t)
		ssh := client(t, "ssh", "", "-L", "127.0.0.1:"+port+":localhost:7102", "hatchery-box", "echo ready; exec sleep 86399")
		out := must(ssh.StdoutPipe())(t)
		check(t, ssh.Start())
		must(bufio.NewReader(out).ReadString('\n'))(t)
		wantEchoAtEnd(t, port)
		check(t, ssh.Process.Kill())
		_ = ssh.Wait()
		eventually(t, "the command ended with its client", func() bool { return s.try(t, script(`pgrep -fx 'sleep 86399'`)).status == 1 })
	})
	t.Run("-R is refused", func(t *testing.T) {
		got := finish(t, client(t, "ssh", "", "-o", "ExitOnForwardFailure yes", "-NR", "7103:127.0.0.1:"+freePort(t), "hatchery-box"))
		contains(t, "the error", got.stderr, "remote port forwarding failed")
	})
}
