package guest

import (
	"context"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
)

// killWait is how long a cancelled command gets to die before Run stops waiting.
const killWait = 5 * time.Second

// A Command is a program to run in the guest, and the host's ends of it.
type Command struct {
	protocol.Exec
	// Stdin may be nil for no input. Run does not wait for a read of it that
	// is still blocked when the command ends.
	Stdin io.Reader
	// Stdout and Stderr may be nil to discard. With a terminal, all output
	// goes to Stdout.
	Stdout, Stderr io.Writer
	// Signals go to the command's process group. The numbers are Linux's.
	Signals <-chan syscall.Signal
	// Resize changes the size of the command's terminal.
	Resize <-chan protocol.Size
}

// Run runs a command to its end and returns its status, as a shell gives it:
// 128+N after signal N, 126 if the program cannot be executed, and 127 if it
// is not found. An error means that there is no status. Cancelling ctx kills
// the command.
func (c Client) Run(ctx context.Context, cmd Command) (int, error) {
	stream, err := c.Stream(ctx, protocol.Request{Exec: &cmd.Exec})
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	ended := make(chan struct{})
	defer close(ended)
	window := make(chan struct{}, protocol.StdinWindow)
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	go func() {
		// The command must not mistake a part of its input for the whole.
		if err := sendInput(stream, cmd.Stdin, window, ended); err != nil {
			kill(fmt.Errorf("cannot read the command's input: %w", err))
		}
	}()
	go sendEvents(ctx, stream, cmd, ended)

	status, err := receiveOutput(stream, cmd, window)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return status, err
}

func receiveOutput(stream io.Reader, cmd Command, window <-chan struct{}) (int, error) {
	for {
		kind, payload, err := protocol.Read(stream)
		if err != nil {
			return 0, fmt.Errorf("the command did not finish: %w", gone(err))
		}
		var out io.Writer
		switch {
		case kind == protocol.KindExit && len(payload) == 1:
			return int(payload[0]), nil
		case kind == protocol.KindStdout:
			out = cmd.Stdout
		case kind == protocol.KindStderr:
			out = cmd.Stderr
		case kind == protocol.KindTaken && len(window) > 0:
			<-window
		default:
			return 0, gone(fmt.Errorf("unexpected frame of kind %d", kind))
		}
		if out != nil {
			if _, err := out.Write(payload); err != nil {
				return 0, fmt.Errorf("cannot write the command's output: %w", err)
			}
		}
	}
}

// sendInput fails only if in does.
func sendInput(stream io.Writer, in io.Reader, window chan<- struct{}, ended <-chan struct{}) error {
	send := func(data []byte) bool {
		select {
		case window <- struct{}{}:
			return protocol.Write(stream, protocol.KindStdin, data) == nil
		case <-ended:
			return false
		}
	}
	for buffer := make([]byte, protocol.MaxData); in != nil; {
		n, err := in.Read(buffer)
		if n > 0 && !send(buffer[:n]) {
			return nil
		}
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
	}
	send(nil)
	return nil
}

// sendEvents ignores errors, since receiveOutput sees a broken stream too.
func sendEvents(ctx context.Context, stream *mux.Stream, cmd Command, ended <-chan struct{}) {
	for {
		select {
		case signal, ok := <-cmd.Signals:
			if !ok {
				cmd.Signals = nil
				continue
			}
			_ = protocol.Write(stream, protocol.KindSignal, []byte{byte(signal)})
		case size, ok := <-cmd.Resize:
			if !ok {
				cmd.Resize = nil
				continue
			}
			_ = protocol.Send(stream, protocol.KindResize, size)
		case <-ctx.Done():
			_ = stream.SetReadDeadline(time.Now().Add(killWait))
			_ = stream.CloseWrite()
			return
		case <-ended:
			return
		}
	}
}
