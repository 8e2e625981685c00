//go:build linux && amd64

package scripts

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// maxLine is the length at which a line of output is split.
const maxLine = 4 << 10

// environment is all that programs are told. It is the same on every host.
func (h *helper) environment() []string {
	return []string{
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME=/root", "LC_ALL=C.UTF-8", "TZ=UTC",
		"SOURCE_DATE_EPOCH=" + strconv.FormatInt(h.epoch.Unix(), 10),
		"DEBIAN_FRONTEND=noninteractive", "DEBCONF_NONINTERACTIVE_SEEN=true",
		// Bytecode that an import writes holds the time of its source.
		"PYTHONDONTWRITEBYTECODE=1",
		"PYTHONHASHSEED=0", "PERL_HASH_SEED=0",
	}
}

// run returns why the program failed, or "" if it did not.
func (h *helper) run(args []string) (exit string, err error) {
	input, err := os.Open(os.DevNull)
	if err != nil {
		return "", err
	}
	defer input.Close()
	output, theirs, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer output.Close()
	_ = theirs.Chmod(0o666) // so that any user can open /dev/stderr

	var pid int
	wait, err := h.files.Supervise(func() (err error) {
		pid, err = spawn(args, h.environment(), input, theirs)
		return err
	})
	_ = theirs.Close()
	if err != nil {
		return "", fmt.Errorf("cannot start %s: %w", args[0], err)
	}
	relayed := make(chan error)
	go func() { relayed <- h.relay(output) }()
	exit = reap(pid)
	return exit, errors.Join(<-relayed, wait())
}

func (h *helper) relay(output io.Reader) error {
	for lines := bufio.NewReaderSize(output, maxLine); ; {
		line, _, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = h.replies.Encode(reply{Line: string(line)})
		}
		if err != nil {
			return err
		}
	}
}

// reap waits for a program, and then kills and waits for all other processes.
func reap(program int) (exit string) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return exit
		} else if pid != program {
			continue
		}
		if status.Signaled() {
			exit = "signal: " + status.Signal().String()
		} else if status.ExitStatus() != 0 {
			exit = "exit status " + strconv.Itoa(status.ExitStatus())
		}
		// The helper is process 1 of its own namespace, which is all that -1 reaches.
		_ = unix.Kill(-1, unix.SIGKILL)
	}
}
