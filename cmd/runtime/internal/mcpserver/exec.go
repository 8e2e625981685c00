package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hatchery/hatchery/internal/capture"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

const maxCommands = 32

// shell is bash, or sh in an image without it.
const shell = `[ -x /bin/bash ] && exec /bin/bash -c "$0"; exec /bin/sh -c "$0"`

// setting says how commands are run.
type setting struct {
	target
	Dir     string   `json:"dir,omitempty" jsonschema:"the working directory; default /workspace"`
	User    string   `json:"user,omitempty" jsonschema:"default claude, who has sudo"`
	Env     []string `json:"env,omitempty" jsonschema:"variables, each as NAME=VALUE"`
	Timeout float64  `json:"timeout_seconds,omitempty" jsonschema:"kill a command after this long; default 120, at most 3600"`
}

type execArgs struct {
	setting
	Command string `json:"command" jsonschema:"a bash command line"`
	Stdin   string `json:"stdin,omitempty" jsonschema:"the command's input"`
}

type sequenceArgs struct {
	setting
	Commands []string `json:"commands" jsonschema:"up to 32 bash command lines, each run in a shell of its own"`
}

// An outcome is how one command ended.
type outcome struct {
	Status   int    `json:"status"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

func (s *server) addExec() {
	addOnGuest(s, changing("exec", "Run a shell command in the guest, and get its status and output. Prefer this to typing into a terminal on the desktop. "+
		"Long output loses its middle. End a command with & to leave a server or a window running, as in: chromium URL >/dev/null 2>&1 &"), execOne)
	addOnGuest(s, changing("exec_sequence", "Run shell commands in the guest one after the other, and stop at the first that fails. "+
		"You get the status and output of each that ran."), execSequence)
}

func execOne(ctx context.Context, guest *sandbox.Guest, in execArgs) (result, error) {
	return report(in.run(ctx, guest, in.Command, in.Stdin, maxOutput))
}

func execSequence(ctx context.Context, guest *sandbox.Guest, in sequenceArgs) (result, error) {
	if len(in.Commands) == 0 || len(in.Commands) > maxCommands {
		return nil, fmt.Errorf("give between 1 and %d commands", maxCommands)
	}
	var outcomes []outcome
	for i, command := range in.Commands {
		o, err := in.run(ctx, guest, command, "", maxOutput/len(in.Commands))
		if err != nil {
			return nil, fmt.Errorf("cannot run command %d, though those before it succeeded: %w", i+1, err)
		}
		if outcomes = append(outcomes, o); o.Status != 0 {
			break
		}
	}
	return report(outcomes, nil)
}

// run keeps up to limit bytes of each of the command's outputs.
func (s setting) run(ctx context.Context, guest *sandbox.Guest, command, input string, limit int) (o outcome, err error) {
	const statusTimedOut = 124
	timeout, err := seconds(s.Timeout, 120)
	if err != nil {
		return o, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stdout, stderr := capture.Buffer{Limit: limit}, capture.Buffer{Limit: limit}
	o.Status, err = guest.Run(ctx, sandbox.Command{
		Args: []string{"/bin/sh", "-c", shell, command}, Dir: s.Dir, User: s.User, Env: s.Env,
		Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr,
	})
	if errors.Is(err, context.DeadlineExceeded) {
		o.Status, o.TimedOut, err = statusTimedOut, true, nil
	}
	o.Stdout, o.Stderr = stdout.String(), stderr.String()
	return o, err
}
