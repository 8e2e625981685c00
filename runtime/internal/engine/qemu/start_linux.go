package qemu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// quitWait is how long QEMU gets to flush and close its disks.
const quitWait = 60 * time.Second

type vm struct {
	*port
	process *os.Process
	done    chan struct{}
}

func (q qemu) Start(_ context.Context, plan engine.Plan, console io.Writer) (engine.VM, error) {
	link, inherited, err := newPort()
	if err != nil {
		return nil, fmt.Errorf("cannot make QEMU's sockets: %w", err)
	}
	defer closeAll(inherited...)
	cmd := exec.Command(program, q.arguments(plan)...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = console, console, inherited
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}

	v := &vm{port: link, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The death signal comes when the starting thread ends, not the process.
		runtime.LockOSThread()
		defer close(v.done)
		defer link.close()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // QEMU has said why on the console
		}
	}()
	if err := <-started; err != nil {
		<-v.done
		return nil, hint.Wrap(fmt.Errorf("cannot start QEMU: %w", err), installFix)
	}
	v.process = cmd.Process
	return v, nil
}

func (v *vm) Done() <-chan struct{} { return v.done }

// Stop lets QEMU close its disks: a VHDX with a log to replay cannot be opened
// read-only.
func (v *vm) Stop() error {
	// Errors mean that it has ended already.
	_, _ = v.process.Signal(syscall.SIGTERM), v.process.Signal(syscall.SIGCONT)
	select {
	case <-v.done:
		return nil
	case <-time.After(quitWait):
		_ = v.process.Kill()
		<-v.done
		return errors.New("QEMU did not quit, and was killed")
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
