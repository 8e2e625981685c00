package conformance

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

// A running is a command that the test talks to while it runs.
type running struct {
	input   io.WriteCloser
	output  *bufio.Reader
	signals chan syscall.Signal
	wait    func() (int, error)
}

func (s session) start(ctx context.Context, t *testing.T, command sandbox.Command) running {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	r := running{input: input, output: bufio.NewReader(output), signals: make(chan syscall.Signal, 1)}
	if command.Stdin == nil {
		command.Stdin = stdin
	}
	command.Stdout, command.Stderr, command.Signals = stdout, stdout, r.signals
	r.wait = sync.OnceValues(func() (int, error) {
		defer stdout.Close()
		return s.Run(ctx, command)
	})
	go r.wait() //nolint:errcheck // whoever cares calls it again
	t.Cleanup(func() { _, _ = input.Close(), output.Close() })
	return r
}

// expect reads up to the line that holds text, and returns that line.
func (r running) expect(t *testing.T, text string) string {
	t.Helper()
	for seen := ""; ; {
		line, err := r.output.ReadString('\n')
		if strings.Contains(line, text) {
			return strings.TrimSpace(line)
		}
		if seen += line; err != nil {
			t.Fatalf("the output ended without %q:\n%s", text, seen)
		}
	}
}

func (r running) say(t *testing.T, text string) {
	t.Helper()
	must(io.WriteString(r.input, text))(t)
}

func (r running) end() (int, error) {
	_, _ = io.Copy(io.Discard, r.output)
	return r.wait()
}

func TestExec(t *testing.T) {
	s := shared(t)
	for _, c := range []struct {
		summary string
		command sandbox.Command
		want    result
	}{
		{"separate streams and a status", script(`echo out; echo err >&2; exit 42`), result{"out\n", "err\n", 42}},
		{"claude in the workspace", script(`echo "$(id -un) $(id -u) $PWD $HOME $(sudo -n id -u)"`), result{"claude 1000 /workspace /home/claude 0\n", "", 0}},
		{"another user and directory", sandbox.Command{Args: []string{"sh", "-c", `echo "$(id -un) $PWD $HOME"`}, User: "root", Dir: "/etc"}, result{"root /etc /root\n", "", 0}},
		{"its own variables", sandbox.Command{Args: []string{"printenv", "A", "LANG"}, Env: []string{"A=x=y $z", "LANG=C"}}, result{"x=y $z\nC\n", "", 0}},
		{"arguments stay as they are", sandbox.Command{Args: []string{"printf", "[%s]", "", "a b", "$(id)", "\xff\n", `\"`}}, result{"[][a b][$(id)][\xff\n][\\\"]", "", 0}},
		{"no input", sandbox.Command{Args: []string{"wc", "-c"}}, result{"0\n", "", 0}},
		{"streams can be opened by name", script(`echo a >/dev/stdout; echo b >/dev/stderr`), result{"a\n", "b\n", 0}},
		{"death by a signal", script(`kill -KILL $$`), result{"", "", 137}},
		{"a missing program", sandbox.Command{Args: []string{"no-such"}}, result{"", "cannot run \"no-such\" in the guest: executable file not found in $PATH\n", 127}},
		{"a file that is no program", sandbox.Command{Args: []string{"/etc/passwd"}}, result{"", "cannot run \"/etc/passwd\" in the guest: permission denied\n", 126}},
	} {
		t.Run(c.summary, func(t *testing.T) { equal(t, "the result", s.try(t, c.command), c.want) })
	}

	t.Run("what cannot be run has no status", func(t *testing.T) {
		_, err := s.Run(bounded(t), sandbox.Command{Args: []string{"true"}, User: "nosuch"})
		failsWith(t, err, `no user "nosuch"`)
		_, err = s.Run(bounded(t), sandbox.Command{Args: []string{"true"}, Dir: "nosuch"})
		failsWith(t, err, `no directory "/workspace/nosuch"`)
	})
	t.Run("binary input comes back whole", func(t *testing.T) {
		data := make([]byte, 12<<20)
		must(rand.Read(data))(t)
		if got := s.try(t, sandbox.Command{Args: []string{"cat"}, Stdin: bytes.NewReader(data)}); got != (result{stdout: string(data)}) {
			t.Errorf("got %d other bytes, status %d", len(got.stdout), got.status)
		}
	})
	t.Run("broken input is not taken for its end", func(t *testing.T) {
		_, err := s.Run(bounded(t), sandbox.Command{Args: []string{"cat"}, Stdin: iotest.ErrReader(errors.New("bad sector"))})
		failsWith(t, err, "bad sector")
	})
	t.Run("a signal overtakes input that is not read", func(t *testing.T) {
		command := script(`trap 'exit 9' TERM; echo waiting; while :; do sleep 0.2; done`)
		command.Stdin = rand.Reader
		r := s.start(bounded(t), t, command)
		r.expect(t, "waiting")
		r.signals <- syscall.SIGTERM
		equal(t, "the status", must(r.end())(t), 9)
	})
	t.Run("cancelling kills the whole group", func(t *testing.T) {
		ctx, cancel := context.WithCancel(bounded(t))
		r := s.start(ctx, t, script(`sleep 999 & echo "child $!"; wait`))
		child := strings.TrimPrefix(r.expect(t, "child"), "child ")
		cancel()
		if _, err := r.end(); !errors.Is(err, context.Canceled) {
			t.Errorf("Run = %v, want the context's error", err)
		}
		eventually(t, "the child is gone", func() bool { return s.try(t, script(`test -e /proc/$1`, child)).status == 1 })
	})
	t.Run("a background process outlives its command", func(t *testing.T) {
		pid := s.sh(t, `(until [ -e /tmp/go ]; do sleep 0.2; done; echo unheard; touch /tmp/done) & echo $!`)
		s.sh(t, `test -e /proc/$1; touch /tmp/go; until [ -e /tmp/done ]; do test -e /proc/$1 || test -e /tmp/done; sleep 0.2; done`, pid)
	})
	t.Run("commands run side by side", func(t *testing.T) {
		var group sync.WaitGroup
		for i := range 12 {
			group.Go(func() {
				if status, err := s.Run(bounded(t), script(`touch /tmp/side$1; until [ -e /tmp/side11 -a -e /tmp/side0 ]; do sleep 0.5; done; exit $1`, fmt.Sprint(i))); status != i || err != nil {
					t.Errorf("command %d: %d, %v", i, status, err)
				}
			})
		}
		group.Wait()
	})
	t.Run("a terminal resizes, and has job control", func(t *testing.T) {
		resize := make(chan sandbox.Size, 1)
		r := s.start(bounded(t), t, sandbox.Command{Terminal: &sandbox.Size{Columns: 100, Rows: 30}, Resize: resize})
		r.say(t, "echo \"size $(stty size) $0\"\n")
		r.expect(t, "size 30 100 -bash")
		resize <- sandbox.Size{Columns: 132, Rows: 43}
		r.say(t, "until [ \"$(stty size)\" = '43 132' ]; do sleep 0.2; done; sh -c 'echo asleep$((6*7)); exec sleep 999'\n")
		r.expect(t, "asleep42")
		r.say(t, "\x03")
		r.expect(t, "^C")
		r.say(t, "exit\n")
		equal(t, "the status of the interrupted command", must(r.end())(t), 130)
	})
}

func TestExecCommand(t *testing.T) {
	s := shared(t)
	t.Run("flags and streams", func(t *testing.T) {
		cmd := s.command(t, "exec", "box", "--user", "root", "--workdir", "/etc", "--env", "A=1", "--env", "B", "--", "sh", "-c", `cat; echo "$(id -u) $PWD $A $B [$C]" >&2; exit 3`)
		cmd.Stdin, cmd.Env = strings.NewReader("in\x00\r\n"), append(cmd.Env, "B=2", "C=private")
		equal(t, "the result", finish(t, cmd), result{"in\x00\r\n", "0 /etc 1 2 []\n", 3})
	})
	t.Run("the runtime's own failures", func(t *testing.T) {
		equal(t, "a timeout", s.cli(t, "exec", "box", "--timeout", "0.5", "--", "sleep", "999").status, 124)
		equal(t, "an unknown user", s.cli(t, "exec", "box", "--user", "nosuch", "--", "true").status, 125)
	})
	t.Run("a sequence stops at the first failure", func(t *testing.T) {
		r := s.cli(t, "exec", "box", "--json", "--step", "echo one", "--step", "echo two >&2; exit 5", "--step", "touch /tmp/third")
		var steps bytes.Buffer
		check(t, json.Compact(&steps, []byte(r.stdout)))
		equal(t, "the status", r.status, 5)
		equal(t, "the report", steps.String(), `[{"command":"echo one","status":0,"stdout":"one\n","stderr":""},`+
			`{"command":"echo two >&2; exit 5","status":5,"stdout":"","stderr":"two\n"},`+
			`{"command":"touch /tmp/third","status":null,"stdout":"","stderr":""}]`)
		s.sh(t, `test ! -e /tmp/third`)
	})
	t.Run("boot leaves a guest that it did not start", func(t *testing.T) {
		equal(t, "the result", s.cli(t, "boot", "--", "echo", "hi"), result{stdout: "hi\n"})
		s.sh(t, "true")
	})
}
