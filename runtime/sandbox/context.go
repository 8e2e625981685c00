package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/share"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
)

// ErrNotRunning is matched by the errors of calls that need a running guest.
var ErrNotRunning = supervisor.ErrNotRunning

// A Context is a project and its sandbox, running or not.
type Context struct {
	host  *Host
	state store.Context
}

// Context returns the context of that name. The empty name means the one whose
// directory holds the current one, else the only one, else "default".
//
// Only booting and planning need the config to be valid and trusted. A context
// that has been booted can be worked in, stopped and removed whatever has
// become of its config.
func (h *Host) Context(name string) (*Context, error) {
	if state := h.store.Context(name, h.origin()); state.Exists() {
		return &Context{h, state}, nil
	}
	cfg, err := h.config()
	if err != nil {
		if stored := h.stored(h.origin()); name == "" && len(stored) == 1 {
			return &Context{h, stored[0]}, nil
		}
		return nil, err
	}
	if name == "" {
		name = innermost(cfg.Contexts, h.options.Dir)
	}
	found, err := cfg.Context(name)
	if err != nil {
		return nil, err
	}
	return &Context{h, h.store.Context(found.Name, h.origin())}, nil
}

// innermost names the context nearest around dir, unless several tie.
func innermost(contexts []config.Context, dir string) (name string) {
	longest := 0
	for _, c := range contexts {
		switch {
		case len(c.Directory) < longest || !share.Contains(c.Directory, dir):
		case len(c.Directory) == longest:
			name = ""
		default:
			name, longest = c.Name, len(c.Directory)
		}
	}
	return name
}

// Name returns the context's name.
func (c *Context) Name() string { return c.state.Name }

// Stop ends the guest's processes, has it unmount its disks, and powers it off.
// It also ends a boot. It is no error if the guest is not running.
func (c *Context) Stop(ctx context.Context) error {
	client, err := supervisor.Dial(ctx, c.state)
	if err == nil {
		defer client.Close()
		_, err = client.Call(ctx, supervisor.Request{Stop: true})
	}
	if errors.Is(err, ErrNotRunning) {
		err = nil
	}
	return errors.Join(err, c.awaitEnd(ctx))
}

// awaitEnd waits for a supervisor that is on its way out, and not for the next one.
func (c *Context) awaitEnd(ctx context.Context) error {
	first, alive := c.state.State()
	for state := first; alive && (state.PID == first.PID || state.PID == 0); state, alive = c.state.State() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Kill ends the guest at once, as pulling the plug would. What it had not
// synced is lost.
func (c *Context) Kill(ctx context.Context) error {
	state, alive := c.state.State()
	if !alive || state.PID == 0 {
		return c.Stop(ctx)
	}
	process, err := os.FindProcess(state.PID)
	if err == nil {
		defer process.Release() //nolint:errcheck // it only frees a handle
		err = process.Kill()
	}
	if err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("cannot end the supervisor (process %d): %w", state.PID, err)
	}
	return c.awaitEnd(ctx)
}

// RemoveOptions are the arguments of [Context.Remove].
type RemoveOptions struct {
	// Volumes deletes the persistent paths too. Nothing else ever does.
	Volumes bool
}

// Remove stops the guest, and deletes the context's provision layer and logs.
// The project's directory is never touched.
func (c *Context) Remove(ctx context.Context, options RemoveOptions) error {
	if err := c.Stop(ctx); err != nil {
		return err
	}
	return c.whileStopped(ctx, func() error { return c.state.Remove(options.Volumes) })
}

// whileStopped runs change with the certainty that no guest has the context's files.
func (c *Context) whileStopped(ctx context.Context, change func() error) error {
	release, err := c.state.ChangeLock().Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	if c.state.RunLock().Held() {
		return hint.Wrap(fmt.Errorf("the guest of %q is running", c.Name()), "stop it first, with \"runtime stop %s\"", c.Name())
	}
	return change()
}
