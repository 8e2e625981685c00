package supervisor

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// A shaky engine's first VMs print their last words and end.
type shaky struct {
	*impostor
	lastWords       string
	crashes, starts int
}

func (e *shaky) Start(ctx context.Context, plan engine.Plan, console io.Writer) (engine.VM, error) {
	if e.starts++; e.starts > e.crashes {
		return e.impostor.Start(ctx, plan, console)
	}
	ended := &impostor{done: make(chan struct{}), stop: func() {}}
	close(ended.done)
	_, err := io.WriteString(console, e.lastWords)
	return impostorVM{ended}, err
}

func TestAKernelThatPanicsAtBootIsStartedAgain(t *testing.T) {
	const panicked = "[    2.380539] Kernel panic - not syncing: Fatal exception in interrupt\n"
	for name, c := range map[string]struct {
		lastWords       string
		crashes, starts int
		failure         string
	}{
		"twice":         {panicked, 2, 3, ""},
		"always":        {panicked, 99, 3, "its kernel panicked"},
		"another cause": {"reboot: Power down\n", 1, 1, "Power down"},
	} {
		t.Run(name, func(t *testing.T) {
			e := &shaky{impostor: newImpostor(t, t.TempDir()), lastWords: c.lastWords, crashes: c.crashes}
			e.job.Shares = nil
			err := e.boot(e)
			if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) || e.starts != c.starts {
				t.Errorf("got %v after %d starts, want %q after %d", err, e.starts, c.failure, c.starts)
			}
		})
	}
}
