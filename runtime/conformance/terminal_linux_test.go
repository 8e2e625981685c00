package conformance

import (
	"bufio"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func TestShellOnARealTerminal(t *testing.T) {
	s := shared(t)
	master, slave, err := pty.Open()
	check(t, err)
	defer master.Close()
	defer slave.Close()
	check(t, pty.Setsize(master, &pty.Winsize{Rows: 25, Cols: 90}))
	settings := func() unix.Termios { return *must(unix.IoctlGetTermios(int(slave.Fd()), unix.TCGETS))(t) }
	before := settings()

	cmd := s.command(t, "shell")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, cmd.Start())
	eventually(t, "the terminal is raw", func() bool { return settings().Lflag&unix.ICANON == 0 })
	r := running{input: master, output: bufio.NewReader(master)}
	r.say(t, "echo \"size $(stty size)\"\r")
	r.expect(t, "size 25 90")
	check(t, pty.Setsize(master, &pty.Winsize{Rows: 50, Cols: 120}))
	r.say(t, "until [ \"$(stty size)\" = '50 120' ]; do sleep 0.2; done; exit 6\r")
	_ = cmd.Wait()
	equal(t, "the status", cmd.ProcessState.ExitCode(), 6)
	equal(t, "the terminal's settings", settings(), before)
}

func TestSignalsReachTheCommand(t *testing.T) {
	s := shared(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1} {
		cmd := s.command(t, "exec", "box", "--", "bash", "-c", `for n in 2 10 15; do trap "exit $n" $n; done; echo waiting; while :; do sleep 0.2; done`)
		r := running{output: bufio.NewReader(must(cmd.StdoutPipe())(t))}
		check(t, cmd.Start())
		r.expect(t, "waiting")
		check(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
		equal(t, signal.String(), cmd.ProcessState.ExitCode(), int(signal))
	}
}
