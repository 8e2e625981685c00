package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/backend"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// roleArgument, as a program's only argument, makes it a supervisor. Its job
// comes on standard input, and the boot's events go to standard output. If the
// input ends before the guest is ready, the boot is rolled back.
const roleArgument = "--hatchery-supervisor"

// An event is one of: a line of progress, output of the provision script, and
// the end of the boot.
type event struct {
	Note    string   `json:"note,omitempty"`
	Output  []byte   `json:"output,omitempty"`
	Failure *failure `json:"failure,omitempty"`
	Ready   bool     `json:"ready,omitempty"`
}

// A failure is an error on its way between processes.
type failure struct {
	Text string `json:"text"`
	Hint string `json:"hint,omitempty"`
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	return &failure{err.Error(), hint.Of(err)}
}

func (f *failure) err() error {
	if f == nil {
		return nil
	}
	return hint.Wrap(errors.New(f.Text), "%s", f.Hint)
}

// Spawn starts a supervisor, and returns when its guest is ready. The caller
// holds the context's ChangeLock. Provisioning writes to output. After a
// failure the supervisor and its VM are gone.
func Spawn(ctx context.Context, job Job, output io.Writer) error {
	cmd, input, events, err := start(job.State())
	if err != nil {
		return fmt.Errorf("cannot start the supervisor: %w", err)
	}
	defer input.Close()
	_ = protocol.Send(input, protocol.KindRequest, job) // if it has died, its events end
	defer context.AfterFunc(ctx, func() { _ = input.Close() })()

	for decoder := json.NewDecoder(events); ; {
		var e event
		switch err := decoder.Decode(&e); {
		case err != nil:
			e.Failure = &failure{"the supervisor has died", "see its log, " + job.State().LogPath(store.SupervisorLog)}
			fallthrough
		case e.Failure != nil:
			_ = cmd.Wait()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return e.Failure.err()
		case e.Ready:
			go cmd.Wait() //nolint:errcheck // this only reaps it
			return nil
		case e.Note != "":
			progress.Notef(ctx, "%s", e.Note)
		default:
			_, _ = output.Write(e.Output) // the log has it too
		}
	}
}

func start(state store.Context) (cmd *exec.Cmd, input io.WriteCloser, events io.Reader, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, nil, err
	}
	if err := state.Prepare(); err != nil {
		return nil, nil, nil, err
	}
	logFile, err := os.OpenFile(state.LogPath(store.SupervisorLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, nil, err
	}
	defer logFile.Close()
	cmd = exec.Command(self, roleArgument)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = state.Store.Dir, logFile, detached()
	if input, err = cmd.StdinPipe(); err != nil {
		return nil, nil, nil, err
	}
	if events, err = cmd.StdoutPipe(); err != nil {
		return nil, nil, nil, err
	}
	return cmd, input, events, cmd.Start()
}

// RunIfAsked turns the process into a supervisor and never returns, if [Spawn]
// started it. Otherwise it does nothing.
func RunIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != roleArgument {
		return
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the spawner may have gone
	events := json.NewEncoder(os.Stdout)
	if err := runJob(events); err != nil {
		log.Print(err)
		_ = events.Encode(event{Failure: failureOf(err)})
		os.Exit(1)
	}
	log.Print("stopped")
	os.Exit(0)
}

func runJob(events *json.Encoder) error {
	job, err := protocol.Receive[Job](os.Stdin, protocol.KindRequest)
	if err != nil {
		return fmt.Errorf("cannot read the supervisor's job: %w", err)
	}
	hypervisor, err := backend.Named(job.Engine)
	if err != nil {
		return err
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	// Only the end of the process frees the lock, so that whoever waits for it
	// finds no file still open.
	if heldForLife, err = job.State().RunLock().Take(ctx); err != nil {
		return err
	}
	spawner, spawnerGone := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		spawnerGone()
	}()
	outliveSpawner := context.AfterFunc(spawner, cancel)

	notes := eventWriter(func(p []byte) error { return events.Encode(event{Note: string(p[:len(p)-1])}) })
	output := eventWriter(func(p []byte) error { return events.Encode(event{Output: p}) })
	return supervise(progress.With(ctx, progress.New(notes)), job, hypervisor, output, func() {
		if outliveSpawner() {
			_ = events.Encode(event{Ready: true})
		}
	})
}

// heldForLife keeps the collector from closing the lock's file.
var heldForLife func() //nolint:unused // see above

type eventWriter func([]byte) error

func (send eventWriter) Write(p []byte) (int, error) { return len(p), send(p) }
