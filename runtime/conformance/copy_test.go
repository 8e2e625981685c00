package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCopy(t *testing.T) {
	s := shared(t)
	here := must(os.MkdirTemp(s.base, "copy"))(t)
	writeFile(t, filepath.Join(here, "tree", "sub dir", "ünï.txt"), "a\x00\r\nb")
	writeFile(t, filepath.Join(here, "single"), "one")

	s.cli(t, "cp", filepath.Join(here, "tree"), "box:/home/claude").succeeded(t)
	s.cli(t, "cp", filepath.Join(here, "single"), "box:/home/claude/tree/renamed").succeeded(t)
	equal(t, "in the guest", s.sh(t, `cd ~/tree; cat "sub dir/ünï.txt" renamed; stat -c ' %U' renamed`), "a\x00\r\nbone claude")

	s.sh(t, `echo more > ~/tree/new; mkfifo ~/tree/fifo`)
	r := s.cli(t, "cp", "box:/home/claude/tree", filepath.Join(here, "back"))
	r.succeeded(t)
	contains(t, "the notes", r.stderr, `left out "fifo"`)
	equal(t, "on the host", readFile(t, filepath.Join(here, "back", "sub dir", "ünï.txt"))+readFile(t, filepath.Join(here, "back", "new")), "a\x00\r\nbmore\n")

	for _, c := range []struct{ from, to, want string }{
		{"box:/nosuch", here, "no such file"},
		{"box:/etc/shadow", here, "permission denied"},
		{filepath.Join(here, "single"), "box:/etc/", "permission denied"},
		{filepath.Join(here, "nosuch"), "box:/tmp", "nosuch"},
	} {
		r := s.cli(t, "cp", c.from, c.to)
		equal(t, "the status", r.status, 1)
		contains(t, "the error", r.stderr, c.want)
	}
	s.cli(t, "cp", "--user", "root", "box:/etc/shadow", here).succeeded(t)
	contains(t, "a file read as root", readFile(t, filepath.Join(here, "shadow")), "claude:")
}

func TestLauncher(t *testing.T) {
	s := shared(t)
	onHost, inGuest := s.subdir(t)
	path := s.cli(t, "launcher", "box", "sh", "--env", "NAMED", "--out", filepath.Join(s.base, "stand-in"),
		"--", "-c", `cat; printf '[%s]' "$PWD" "$NAMED" "$OTHER" "$@"; echo err >&2; exit 17`, "sh").succeeded(t)

	args := []string{"--help", "", "a b", `q"uo\te\`, "%PATH% ^&|", "日本", "--"}
	cmd := exec.CommandContext(bounded(t), path, args...)
	cmd.Dir, cmd.Stdin, cmd.Env = onHost, strings.NewReader("in\n"), append(os.Environ(), "NAMED=yes", "OTHER=no")
	equal(t, "the result", finish(t, cmd), result{"in\n[" + inGuest + "][yes][][" + strings.Join(args, "][") + "]", "err\n", 17})

	cmd = exec.CommandContext(bounded(t), path)
	cmd.Dir = scratch
	equal(t, "from outside the shares", finish(t, cmd).stdout, "[/workspace][][]")
}
