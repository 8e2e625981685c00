// Package blueprint works out everything about a boot before any of it
// happens. [Draw] makes a [Blueprint] from a context's config; "runtime plan"
// prints it, and a supervisor carries it out.
package blueprint

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/network"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/trust"
)

// A Blueprint is one boot of one context.
type Blueprint struct {
	StoreDir string         `json:"store"`
	Name     string         `json:"name"`
	Origin   string         `json:"origin"`
	Engine   string         `json:"engine"`
	Sandbox  config.Sandbox `json:"sandbox"`
	// Settings is the [Digest] of the context's config.
	Settings string  `json:"settings"`
	Shares   []Share `json:"shares"`
	Images   Images  `json:"images"`
	// Layer is where the result of provisioning is cached, if there is a script.
	Layer string `json:"layer,omitempty"`
}

// Options are what a blueprint is drawn from.
type Options struct {
	Context config.Context
	State   store.Context
	Engine  engine.Engine
	Source  Source
	// DryRun imports and downloads nothing, and accepts another system's paths.
	DryRun bool
}

// Draw checks the context against this host, and only then fetches what it lacks.
func Draw(ctx context.Context, o Options) (b Blueprint, err error) {
	sandbox := o.Context.Sandbox
	b = Blueprint{
		StoreDir: o.State.Store.Dir, Name: o.State.Name, Origin: o.State.Origin,
		Engine: o.Engine.Capabilities().Name, Sandbox: sandbox, Settings: Digest(o.Context),
	}
	if b.Shares, err = CheckHost(o); err != nil {
		return b, err
	}
	authorities, err := network.TrustedCAs(sandbox.Network)
	if err != nil && !o.forAnotherHost() {
		return b, err
	}
	if b.Images, err = FindImages(ctx, o); err != nil {
		return b, err
	}
	if sandbox.Provision != "" {
		b.Layer = o.State.LayerPath(append([]string{b.Images.Template.Digest, sandbox.Provision}, authorities...)...)
	}
	return b, nil
}

// forAnotherHost is true of a dry run on a config that was written for Windows.
func (o Options) forAnotherHost() bool { return o.DryRun && config.IsForeign(o.Context.Directory) }

// CheckHost returns the context's shares if this host can give it all that it
// asks for, images apart. It changes nothing.
func CheckHost(o Options) ([]Share, error) {
	sandbox := o.Context.Sandbox
	if have := runtime.NumCPU(); sandbox.CPUs > have && !o.forAnotherHost() {
		return nil, hint.Wrap(fmt.Errorf("the context asks for %d processors, and this host has %d", sandbox.CPUs, have),
			"set sandbox.cpus to %d or fewer", have)
	}
	shares, err := resolveShares(o)
	if err != nil {
		return nil, err
	}
	for _, path := range append([]string{sandbox.BaseImage}, sandbox.Network.CACertificates...) {
		if path == "" || config.IsForeign(path) {
			continue
		}
		if err := trust.CheckPath(o.State.Store, path, writable(shares)...); err != nil {
			return nil, err
		}
	}
	if o.DryRun { // a plan needs no secret's value
		return shares, nil
	}
	return shares, network.Check(sandbox)
}

// Digest changes when a running guest no longer matches the context's config.
func Digest(c config.Context) string {
	c.Description = ""
	text, _ := json.Marshal(c) // plain fields cannot fail
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// State returns the context's directory in the store.
func (b Blueprint) State() store.Context {
	return store.Store{Dir: b.StoreDir}.Context(b.Name, b.Origin)
}

// RunFile returns the path of a file that lasts as long as the guest.
func (b Blueprint) RunFile(name string) string { return filepath.Join(b.State().RunDir(), name) }
