// Package sandbox runs each project in a Linux VM of its own, which sees that
// project and nothing else of the host.
//
// [Open] the host, pick a [Context], and [Context.Boot] it to get a [Guest]
// to run commands in. The "runtime" command is a thin layer over this package,
// and the two can work on the same guests at the same time.
//
// Each running guest has a supervisor, which is the calling program started
// again. This package takes over that process while it is being initialised, so
// the program's main function never runs in it, and need do nothing about it.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
	"github.com/hatchery/hatchery/runtime/internal/trust"

	"github.com/hatchery/hatchery/internal/hint"
)

func init() { supervisor.RunIfAsked() }

// Options say where things are. The zero value finds them as the command does.
type Options struct {
	// Dir stands for the current directory.
	Dir string `json:"dir,omitempty"`
	// Config is the config file. By default it is hatchery.yaml in Dir, else
	// the user's. Without any, Dir is the context "default".
	Config string `json:"config,omitempty"`
	// Home is the store: by default HATCHERY_HOME, else the user's.
	Home string `json:"home,omitempty"`
	// Images is an output directory of imgbuild, to boot in place of a release.
	// The default is HATCHERY_IMAGES.
	Images string `json:"images,omitempty"`
}

// A Host is this machine's store, seen through one config.
type Host struct {
	options Options // with every path absolute, and Config found
	store   store.Store
}

// Open finds the config and the store. It creates nothing.
func Open(options Options) (*Host, error) {
	dir, err := filepath.Abs(options.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the working directory: %w", err)
	}
	h := &Host{options: Options{Dir: dir}}
	if h.store, err = store.Open(h.absolute(options.Home)); err != nil {
		return nil, err
	}
	h.options.Home = h.store.Dir
	h.options.Images = h.absolute(cmp.Or(options.Images, os.Getenv("HATCHERY_IMAGES")))
	h.options.Config, err = h.findConfig(options.Config)
	return h, err
}

// findConfig also finds a config that is gone but has left its trace in the
// store, so that its guests can still be stopped and removed.
func (h *Host) findConfig(named string) (string, error) {
	expected := canonical(h.absolute(cmp.Or(named, config.FileName)))
	if _, trusted, _ := h.store.Trusted(expected); trusted { // reading the config reports a damaged record
		return expected, nil
	}
	path, err := config.Find(named, h.options.Dir)
	if errors.Is(err, fs.ErrNotExist) && len(h.stored(expected)) > 0 {
		return expected, nil
	}
	if path == "" {
		return "", err
	}
	return canonical(path), nil
}

// canonical gives a config one name however it was reached. A link at the end
// stays: whether that may be followed is a matter of trust.
func canonical(path string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

func (h *Host) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.options.Dir, path)
}

// Options returns the options that lead to this same Host from any directory.
func (h *Host) Options() Options { return h.options }

// origin is what, with its name, tells a context from all others.
func (h *Host) origin() string { return cmp.Or(h.options.Config, h.options.Dir) }

// stored returns the contexts of an origin that have files in the store.
func (h *Host) stored(origin string) (found []store.Context) {
	all, _ := h.store.Contexts() // an unreadable store has none
	for _, c := range all {
		if c.Origin == origin {
			found = append(found, c)
		}
	}
	return found
}

// config reads the config as it is now, if it may be used.
func (h *Host) config() (*config.Config, error) {
	path := h.options.Config
	if path == "" {
		return config.Default(h.options.Dir), nil
	}
	content, err := config.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(trust.CheckAbsent(h.store, path), err)
	}
	if err != nil {
		return nil, err
	}
	return trust.Load(h.store, path, content)
}

// Trust accepts the config as it now stands. A config that a guest could have
// written is used only after that, and only until it changes. If a trusted
// config has been deleted, Trust accepts its absence.
func (h *Host) Trust() error {
	path := h.options.Config
	if path == "" {
		return hint.Wrap(errors.New("there is no config to trust"), "\"runtime init\" writes one")
	}
	content, err := config.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h.store.Forget(path)
	}
	if err == nil {
		_, err = config.Parse(path, content)
	}
	if err != nil {
		return err
	}
	return h.store.Trust(path, content)
}

// Hint returns the remedy that comes with an error of this package, or "".
func Hint(err error) string { return hint.Of(err) }
