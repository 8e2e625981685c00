//go:build linux

package command

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/hatchery/hatchery/internal/protocol"
)

const (
	// lingering is how long a finished command's output stays open for what
	// it left in the background. A server started with & must not hold it up.
	lingering = 500 * time.Millisecond
	// pipeCapacity is the most that a program can make a pipe hold.
	pipeCapacity = 1 << 20
	endOfFile    = "\x04"
)

// stdio is the agent's ends of a command's three streams.
type stdio struct {
	terminal  *os.File // if set, it is also input and the only output
	input     *os.File
	outputs   []*os.File // standard output, then standard error
	childEnds []*os.File
}

// connect gives cmd pipes, or a terminal of that size. They belong to the
// command's user, so that it can open /dev/stdout.
func connect(cmd *exec.Cmd, terminal *protocol.Size) (*stdio, error) {
	s := new(stdio)
	var err error
	if terminal != nil {
		err = s.openTerminal(*terminal)
		cmd.SysProcAttr.Setctty = true
	} else {
		err = s.openPipes()
	}
	for _, end := range s.childEnds {
		err = errors.Join(err, end.Chown(int(cmd.SysProcAttr.Credential.Uid), -1))
	}
	if err != nil {
		s.releaseChildEnds()
		s.close()
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.childEnds[0], s.childEnds[1], s.childEnds[2]
	return s, nil
}

func (s *stdio) openPipes() error {
	for stream := range 3 {
		r, w, err := os.Pipe()
		switch {
		case err != nil:
			return err
		case stream == 0:
			s.input, s.childEnds = w, append(s.childEnds, r)
		default:
			s.outputs, s.childEnds = append(s.outputs, r), append(s.childEnds, w)
		}
	}
	return nil
}

func (s *stdio) openTerminal(size protocol.Size) error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	s.childEnds = []*os.File{slave, slave, slave}
	// The library's master blocks, and so would ignore deadlines.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(fd, true)
	s.terminal = os.NewFile(uintptr(fd), "terminal")
	s.input, s.outputs = s.terminal, []*os.File{s.terminal}
	s.resize(size)
	return err
}

func (s *stdio) resize(size protocol.Size) {
	if s.terminal != nil {
		_ = pty.Setsize(s.terminal, &pty.Winsize{Cols: size.Columns, Rows: size.Rows}) // it may be closed
	}
}

func (s *stdio) releaseChildEnds() { closeAll(s.childEnds) }

func (s *stdio) close() { closeAll(append(s.outputs, s.input)) }

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// feed passes input on. What a command no longer reads is dropped, as by a pipe.
func (s *stdio) feed(input <-chan []byte, host *sender) {
	for data := range input {
		switch {
		case len(data) > 0:
			_, _ = s.input.Write(data)
		case s.terminal != nil:
			_, _ = s.input.WriteString(endOfFile)
		default:
			_ = s.input.Close()
		}
		host.send(protocol.KindTaken, nil)
	}
}

// forward starts sending the command's output. Call finish once the command
// has ended: it returns when all that the command wrote has been sent.
func (s *stdio) forward(send func(protocol.Kind, []byte)) (finish func()) {
	var pumps sync.WaitGroup
	for i, output := range s.outputs {
		pumps.Go(func() { pump(output, func(data []byte) { send(protocol.KindStdout+protocol.Kind(i), data) }) })
	}
	return func() {
		for _, output := range s.outputs {
			_ = output.SetReadDeadline(time.Now().Add(lingering))
		}
		pumps.Wait()
		go s.discardRest()
	}
}

func pump(output *os.File, send func([]byte)) {
	buffer := make([]byte, protocol.MaxData)
	for {
		n, err := output.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil { // EOF from a pipe, EIO from a terminal
			return
		}
		send(buffer[:n])
	}
	// A slow host may have let the deadline pass with the command's own last
	// words still in the pipe.
	for left := pipeCapacity; left > 0; {
		n, _ := syscall.Read(int(descriptor(output)), buffer)
		if n <= 0 {
			return
		}
		send(buffer[:n])
		left -= n
	}
}

// descriptor is [os.File.Fd] without its switch to blocking reads.
func descriptor(f *os.File) (fd uintptr) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(d uintptr) { fd = d })
	}
	return fd
}

// discardRest keeps background processes from dying of SIGPIPE.
func (s *stdio) discardRest() {
	if s.terminal == nil {
		_ = s.input.Close()
	}
	var readers sync.WaitGroup
	for _, output := range s.outputs {
		readers.Go(func() {
			_ = output.SetReadDeadline(time.Time{})
			_, _ = io.Copy(io.Discard, output)
		})
	}
	readers.Wait()
	s.close()
}
