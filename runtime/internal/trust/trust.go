// Package trust keeps a guest from changing its own sandbox.
//
// Whatever lies in a directory that a guest could ever write to may be that
// guest's work. A config there counts only as the user last accepted it, and a
// symbolic link there does not lead the runtime anywhere else.
package trust

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/share"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// Load parses the content of the config at path, if it may be used.
func Load(s store.Store, path string, content []byte) (*config.Config, error) {
	accepted, found, err := s.Trusted(path)
	if err != nil {
		return nil, err
	}
	cfg, parseErr := config.Parse(path, content)
	if found && bytes.Equal(accepted, content) {
		return cfg, parseErr
	}
	// The store's record counts beside the config's own word: a guest could have
	// rewritten the config to say that it lies in no share.
	dirs, err := s.Exposed()
	if err != nil {
		return nil, err
	}
	if parseErr == nil {
		dirs = append(dirs, writableShares(cfg)...)
	}
	dir := reach(dirs, path)
	switch {
	case dir == "":
		return cfg, parseErr
	case found:
		diff := udiff.Unified("trusted", "now", string(accepted), string(content))
		err = fmt.Errorf("cannot use %s: it has changed since you trusted it, and a guest can write to it\n%s", path, strings.TrimSpace(guest.Printable(diff)))
		return nil, hint.Wrap(err, "if these changes are yours, run \"runtime trust\"")
	case parseErr != nil:
		return nil, parseErr
	}
	err = fmt.Errorf("cannot use %s: it is not trusted yet, and a guest can write to it through %s", path, dir)
	return nil, hint.Wrap(err, "read it, then run \"runtime trust\"")
}

// CheckAbsent fails if a trusted config has gone from path. Deleting it would
// otherwise give a guest the defaults, such as the open internet.
func CheckAbsent(s store.Store, path string) error {
	_, found, err := s.Trusted(path)
	if found {
		return hint.Wrap(fmt.Errorf("the trusted config %s has gone", path),
			"put it back, or run \"runtime trust\" here to go on without it")
	}
	return err
}

// CheckPath fails if the absolute path enters a directory that a guest could
// write to, or will be able to, and a link takes it out again.
func CheckPath(s store.Store, path string, alsoWritable ...string) error {
	dirs, err := s.Exposed()
	for _, dir := range append(dirs, alsoWritable...) {
		if passesThrough(dir, path) && !share.Contains(dir, path) {
			return hint.Wrap(fmt.Errorf("cannot use %s: a link leads it out of %s, where a guest may have put that link", path, dir),
				"if the link is yours, name the place that it leads to")
		}
	}
	return err
}

func writableShares(cfg *config.Config) (dirs []string) {
	for _, c := range cfg.Contexts {
		dirs = append(dirs, c.Directory)
		for _, extra := range c.AdditionalDirectories {
			if !extra.ReadOnly {
				dirs = append(dirs, extra.Path)
			}
		}
	}
	return dirs
}

// reach returns the one of dirs through which a guest can change what path holds.
func reach(dirs []string, path string) string {
	for _, dir := range dirs {
		if share.Contains(dir, path) || passesThrough(dir, path) {
			return dir
		}
	}
	return ""
}

// passesThrough reports whether resolving path looks up any name inside dir,
// which is where a guest could steer it.
func passesThrough(dir, path string) bool { return steered(dir, path, new(int)) }

func steered(dir, path string, links *int) bool {
	const maxLinks = 255 // past the kernel's own limit
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if share.Contains(dir, parent) {
			return true
		}
		target, err := os.Readlink(path)
		if err != nil {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(parent); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(resolved, target)
		}
		if *links++; *links > maxLinks || steered(dir, target, links) {
			return true
		}
	}
	return false
}
