package sandbox

import (
	"context"
	"errors"
	"slices"

	"github.com/hatchery/hatchery/runtime/internal/backend"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/doctor"
	"github.com/hatchery/hatchery/runtime/internal/releases"
)

// A Verdict is the outcome of a [Check].
type Verdict string

// The verdicts. Guests boot despite a warning, but not despite a failure.
const (
	OK      = Verdict(doctor.OK)
	Warning = Verdict(doctor.Warning)
	Failed  = Verdict(doctor.Failed)
)

// A Check is one finding of [Host.Doctor].
type Check struct {
	Name   string  `json:"name"`
	Status Verdict `json:"status"`
	// Detail is what was found, and Fix the remedy for anything but OK.
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// DoctorOptions are the arguments of [Host.Doctor].
type DoctorOptions struct {
	// Boot also boots a throwaway guest, and tries each capability on it.
	Boot bool
}

// Doctor says what this host lacks for its contexts, and how to get it. It
// runs no fix, and without Boot it changes nothing.
func (h *Host) Doctor(ctx context.Context, options DoctorOptions) []Check {
	engine := backend.Native()
	results := engine.Check(ctx)
	cfg, err := h.config()
	if err != nil {
		cfg = new(config.Config)
	}
	plain := config.Default(h.options.Dir).Contexts[0].Sandbox
	needs := doctor.Needs{Store: h.store.Dir}
	for _, c := range cfg.Contexts {
		needs.CPUs, needs.MemoryMB = max(needs.CPUs, c.Sandbox.CPUs), max(needs.MemoryMB, c.Sandbox.MemoryMB)
	}
	results = append(results, doctor.System.Resources(needs)...)
	hostFails := slices.ContainsFunc(results, func(r doctor.Result) bool { return r.Status == doctor.Failed })

	source := blueprint.Source{Dir: h.options.Images, Release: releases.Source(cfg.Release)}
	inputs := blueprint.Options{Engine: engine, Source: source, State: h.store.Context("", ""), Context: config.Context{Sandbox: plain}}
	switch {
	case err != nil:
		results = append(results, doctor.FromError("config", err, "correct the file"), checkImages(ctx, "images", inputs))
	case cfg.Path == "": // the current directory may well be no project
		results = append(results, checkImages(ctx, "images", inputs))
	default:
		results = append(results, doctor.Pass("config", cfg.Path))
		for _, c := range cfg.Contexts {
			results = append(results, h.checkContext(ctx, c.Name))
		}
	}
	if options.Boot && !hostFails {
		results = append(results, h.trial(ctx, inputs)...)
	}
	checks := make([]Check, len(results))
	for i, r := range results {
		checks[i] = Check{r.Name, Verdict(r.Status), r.Detail, r.Fix}
	}
	return checks
}

func (h *Host) checkContext(ctx context.Context, name string) doctor.Result {
	title := "context " + name
	inputs, err := (&Context{h, h.store.Context(name, h.origin())}).inputs("")
	if err == nil {
		_, err = blueprint.CheckHost(inputs)
	}
	if err != nil {
		return doctor.FromError(title, err, "correct the context in "+h.options.Config)
	}
	return checkImages(ctx, title, inputs)
}

func checkImages(ctx context.Context, title string, inputs blueprint.Options) doctor.Result {
	inputs.DryRun = true
	images, err := blueprint.FindImages(ctx, inputs)
	switch {
	case err != nil || errors.Is(images.Unfetched, releases.ErrNoSource):
		return doctor.FromError(title, errors.Join(err, images.Unfetched), `run "imgbuild all", then pass --images dist`)
	case images.Unfetched != nil:
		return doctor.Warn(title, images.Unfetched.Error(), `run "runtime pull", or let the first boot do it`)
	}
	return doctor.Pass(title, "boots "+images.Template.Path+" on "+images.Kernel)
}
