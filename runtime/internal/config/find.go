package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/suggest"
)

// FileName is the name of a project's config.
const FileName = "hatchery.yaml"

// Find returns the absolute path of the config that applies in the absolute
// workdir: the one that flag names, else hatchery.yaml there, else the user's.
// It returns "" if there is none.
func Find(flag, workdir string) (string, error) {
	if flag != "" {
		path, err := hostPath(workdir, flag)
		if err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return "", hint.Wrap(fmt.Errorf("cannot find the config: %w", err), "\"runtime init\" writes one")
		}
		return path, nil
	}
	candidates := []string{filepath.Join(workdir, FileName)}
	if dir, err := os.UserConfigDir(); err == nil {
		candidates = append(candidates, filepath.Join(dir, "hatchery", "config.yaml"))
	}
	for _, path := range candidates {
		// A config that is there but unreadable must not give way to a laxer one.
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	return "", nil
}

// Context returns the named context. The empty name means the only one, or
// else the one named "default".
func (c *Config) Context(name string) (Context, error) {
	var names []string
	for _, context := range c.Contexts {
		if context.Name == name || name == "" && (len(c.Contexts) == 1 || context.Name == defaultName) {
			return context, nil
		}
		names = append(names, context.Name)
	}
	for _, skipped := range c.Skipped {
		if skipped.Name == name || name == "" && len(names) == 0 {
			return Context{}, fmt.Errorf("cannot use the context %q: %s", skipped.Name, skipped.Reason)
		}
	}
	err := fmt.Errorf("cannot find the context %q in %s", name, c.Path)
	switch near := suggest.Near(name, names); {
	case c.Path == "":
		return Context{}, hint.Wrap(fmt.Errorf("cannot find the context %q: there is no config", name),
			"this directory is the context %q; name a config with --config, or write one with \"runtime init\"", defaultName)
	case len(names) == 0:
		return Context{}, hint.Wrap(fmt.Errorf("cannot find a usable context in %s", c.Path), "add one with a directory below \"contexts:\"")
	case name == "":
		err = fmt.Errorf("cannot choose among the contexts in %s", c.Path)
	case len(near) > 0:
		return Context{}, hint.Wrap(err, "did you mean %q?", near[0])
	}
	return Context{}, hint.Wrap(err, "name one of: %s", strings.Join(names, ", "))
}
