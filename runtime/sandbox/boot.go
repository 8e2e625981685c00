package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/runtime/internal/backend"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/releases"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
)

// BootOptions are the arguments of [Context.Boot].
type BootOptions struct {
	// Restart stops a running guest first.
	Restart bool
	// Reprovision runs the provision script although its result is cached.
	Reprovision bool
	// Transient lets a guest that this call starts stop by itself, once every
	// [Guest] of it is closed or its program has ended.
	Transient bool
	// Output receives the provision script's output as it comes. If it is nil,
	// the error of a failed script holds the end of that output.
	Output io.Writer
}

// Boot starts the context's guest unless it is running, and returns once it is
// ready: authenticated, provisioned, and with everything mounted. A failed or
// cancelled Boot leaves nothing running.
func (c *Context) Boot(ctx context.Context, options BootOptions) (*Guest, error) {
	inputs, err := c.inputs("")
	if err != nil {
		return nil, err
	}
	if c.state.ChangeLock().Held() {
		progress.Notef(ctx, "Waiting for another command that is working on %s", c.Name())
	}
	release, err := c.state.ChangeLock().Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	if !options.Restart {
		if guest, err := c.rejoin(ctx, options, blueprint.Digest(inputs.Context)); !errors.Is(err, ErrNotRunning) {
			return guest, err
		}
	}
	return c.start(ctx, inputs, options)
}

// start boots a new guest. The caller holds the ChangeLock.
func (c *Context) start(ctx context.Context, inputs blueprint.Options, options BootOptions) (*Guest, error) {
	for _, note := range inputs.Context.Notes {
		progress.Notef(ctx, "note: %s", note)
	}
	// A mistake in the config shows before it costs the user a running guest.
	drawn, err := blueprint.Draw(ctx, inputs)
	if err != nil {
		return nil, err
	}
	if err := c.Stop(ctx); err != nil {
		return nil, err
	}
	job := supervisor.Job{Blueprint: drawn, Reprovision: options.Reprovision, Transient: options.Transient}
	if err := supervisor.Spawn(ctx, job, cmp.Or(options.Output, io.Discard)); err != nil {
		return nil, c.bootError(err, options.Output == nil)
	}
	// Only joining and leaving stops a transient guest, so an interrupt must not skip it.
	guest, err := c.Connect(context.WithoutCancel(ctx))
	if err == nil {
		guest.started = true
	}
	return guest, err
}

// rejoin returns the guest that is running already.
func (c *Context) rejoin(ctx context.Context, options BootOptions, settings string) (*Guest, error) {
	guest, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	}
	guest.outdated = guest.status.Settings != settings
	if options.Reprovision {
		err = hint.Wrap(fmt.Errorf("cannot provision %q while it is running", c.Name()), "add --restart")
	} else if !options.Transient {
		_, err = guest.supervisor.Call(ctx, supervisor.Request{Keep: true})
	}
	if err != nil {
		return nil, errors.Join(err, guest.Close())
	}
	return guest, nil
}

func (c *Context) bootError(err error, withOutput bool) error {
	if output, _ := c.state.ReadLog(store.ProvisionLog); withOutput && len(bytes.TrimSpace(output)) > 0 {
		err = fmt.Errorf("%w\nThe provision script's output ends with:\n%s", err, supervisor.Tail(output, 30))
	}
	return fmt.Errorf("cannot boot %q: %w", c.Name(), err)
}

// inputs reads the config. A named engine comes before the config's.
func (c *Context) inputs(engine string) (o blueprint.Options, err error) {
	cfg, err := c.host.config()
	if err != nil {
		return o, err
	}
	if o.Context, err = cfg.Context(c.Name()); err != nil {
		return o, err
	}
	o.State = c.state
	o.Source = blueprint.Source{Dir: c.host.options.Images, Release: releases.Source(cfg.Release)}
	o.Engine, err = backend.Named(cmp.Or(engine, o.Context.Sandbox.Backend))
	return o, err
}
