//go:build linux

// Package command runs one command for the host, and speaks the frames that
// carry its streams, signals and status.
package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/hatchery/hatchery/initrd/agent/internal/serve"
	"github.com/hatchery/hatchery/internal/protocol"
)

// The statuses that shells give for a program that did not exit by itself.
const (
	statusCannotExecute = 126
	statusNotFound      = 127
	statusSignalled     = 128
)

// Serve answers an Exec request. The guest's env comes before the request's own.
func Serve(stream io.ReadWriter, request protocol.Exec, env []string) {
	cmd, err := prepare(request, env)
	var streams *stdio
	if err == nil {
		streams, err = connect(cmd, request.Terminal)
	}
	if serve.Reply(stream, err); err != nil {
		return
	}
	host := &sender{stream: stream}
	err = cmd.Start()
	streams.releaseChildEnds()
	if err != nil {
		streams.close()
		host.refuse(cmd.Args[0], err)
		return
	}

	p := &process{pid: cmd.Process.Pid}
	go listen(stream, host, p, streams)
	finish := streams.forward(host.send)
	_ = cmd.Wait() // the state has it all
	p.reaped()
	finish()
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		host.exit(statusSignalled + int(status.Signal()))
	} else {
		host.exit(status.ExitStatus())
	}
}

// RunMerged runs cmd without input, and writes both of its outputs to out. What
// it leaves in the background neither holds it up nor dies of it.
func RunMerged(cmd *exec.Cmd, out io.Writer) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	streams := &stdio{outputs: []*os.File{r}, childEnds: []*os.File{w}}
	cmd.Stdout, cmd.Stderr = w, w
	err = cmd.Start()
	streams.releaseChildEnds()
	defer streams.forward(func(_ protocol.Kind, data []byte) { _, _ = out.Write(data) })()
	if err == nil {
		_ = cmd.Wait() // there is nobody to tell the status to
	}
	return err
}

// listen acts on the host's frames, and kills the command when they stop.
func listen(stream io.Reader, host *sender, p *process, streams *stdio) {
	input := make(chan []byte, protocol.StdinWindow)
	defer close(input)
	defer p.signal(syscall.SIGKILL)
	go streams.feed(input, host)
	for {
		kind, payload, err := protocol.Read(stream)
		var size protocol.Size
		switch {
		case err != nil:
			return
		case kind == protocol.KindStdin:
			input <- payload
		case kind == protocol.KindSignal && len(payload) == 1:
			p.signal(syscall.Signal(payload[0]))
		case kind == protocol.KindResize && json.Unmarshal(payload, &size) == nil:
			streams.resize(size)
		}
	}
}

// A process leads a process group. Once it has ended, what it left in the
// background is no longer the host's to signal.
type process struct {
	mu  sync.Mutex
	pid int
}

func (p *process) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pid != 0 {
		_ = syscall.Kill(-p.pid, signal) // it may just have ended
	}
}

func (p *process) reaped() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pid = 0
}

// A sender writes frames from several goroutines. It ignores errors, because
// listen sees a broken stream too.
type sender struct {
	mu     sync.Mutex
	stream io.Writer
}

func (s *sender) send(kind protocol.Kind, payload []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = protocol.Write(s.stream, kind, payload)
}

func (s *sender) exit(status int) { s.send(protocol.KindExit, []byte{byte(status)}) }

// refuse reports a program that did not start, as a shell would.
func (s *sender) refuse(program string, err error) {
	status := statusCannotExecute
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status = statusNotFound
	}
	if wrapped, ok := errors.AsType[*os.PathError](err); ok {
		err = wrapped.Err
	}
	s.send(protocol.KindStderr, fmt.Appendf(nil, "cannot run %.1000q in the guest: %v\n", program, err))
	s.exit(status)
}
