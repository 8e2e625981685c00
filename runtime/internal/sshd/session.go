package sshd

import (
	"context"
	"fmt"
	"math"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/guest"
)

// statusFailed is ssh's own status for an error that is not the command's.
const statusFailed = 255

// signals holds Linux's numbers for the names of RFC 4254, section 6.10.
var signals = map[string]syscall.Signal{
	"HUP": 1, "INT": 2, "QUIT": 3, "ILL": 4, "ABRT": 6, "FPE": 8, "KILL": 9,
	"USR1": 10, "SEGV": 11, "USR2": 12, "PIPE": 13, "ALRM": 14, "TERM": 15,
}

// A session gathers a channel's requests into a command.
type session struct {
	exec    protocol.Exec
	started bool
	signals chan syscall.Signal
	resize  chan protocol.Size
}

func serveSession(ctx context.Context, offer ssh.NewChannel, agent guest.Client, user string) {
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	// The requests end when the client closes the channel, and so does the command.
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	s := session{exec: protocol.Exec{User: user}, signals: make(chan syscall.Signal, 8), resize: make(chan protocol.Size, 1)}
	for request := range requests {
		wasStarted := s.started
		_ = request.Reply(s.handle(request.Type, request.Payload), nil)
		if s.started && !wasStarted {
			go run(ctx, agent, channel, guest.Command{
				Exec: s.exec, Stdin: channel, Stdout: channel, Stderr: channel.Stderr(), Signals: s.signals, Resize: s.resize,
			})
		}
	}
}

func run(ctx context.Context, agent guest.Client, channel ssh.Channel, command guest.Command) {
	defer channel.Close()
	status, err := agent.Run(ctx, command)
	if err != nil {
		_, _ = fmt.Fprintf(channel.Stderr(), "runtime: %v\r\n", err)
		status = statusFailed
	}
	_ = channel.CloseWrite()
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
}

// handle acts on a request (RFC 4254, section 6), and reports whether it could.
func (s *session) handle(kind string, payload []byte) bool {
	var (
		text     struct{ Value string }
		variable struct{ Name, Value string }
		window   struct{ Columns, Rows, Width, Height uint32 }
		terminal struct {
			Term                         string
			Columns, Rows, Width, Height uint32
			Modes                        string
		}
	)
	switch {
	case kind == "window-change" && ssh.Unmarshal(payload, &window) == nil:
		select {
		case <-s.resize: // only the latest counts
		default:
		}
		s.resize <- size(window.Columns, window.Rows)
	case kind == "signal" && ssh.Unmarshal(payload, &text) == nil && signals[text.Value] != 0:
		select {
		case s.signals <- signals[text.Value]:
		default:
			return false
		}
	case s.started:
		return false
	case kind == "env" && ssh.Unmarshal(payload, &variable) == nil:
		s.exec.Env = append(s.exec.Env, variable.Name+"="+variable.Value)
	case kind == "pty-req" && ssh.Unmarshal(payload, &terminal) == nil:
		s.exec.Terminal = new(size(terminal.Columns, terminal.Rows))
		s.exec.Env = append(s.exec.Env, "TERM="+terminal.Term)
	case kind == "shell":
		s.started = true
	case kind == "exec" && ssh.Unmarshal(payload, &text) == nil:
		s.started, s.exec.Args = true, []string{"/bin/sh", "-c", `exec "${SHELL:-/bin/sh}" -c "$1"`, "sh", text.Value}
	case kind == "subsystem" && ssh.Unmarshal(payload, &text) == nil && text.Value == "sftp":
		s.started, s.exec.Args = true, []string{protocol.AgentPath, "sftp"}
	default:
		return false
	}
	return true
}

func size(columns, rows uint32) protocol.Size {
	return protocol.Size{Columns: uint16(min(columns, math.MaxUint16)), Rows: uint16(min(rows, math.MaxUint16))}
}
