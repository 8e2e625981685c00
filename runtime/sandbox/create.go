package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/config"
)

// Create writes a new config, trusts it, and opens it. The file is
// options.Config, or else hatchery.yaml in options.Dir. It never replaces one.
func Create(options Options, content string) (*Host, error) {
	path := cmp.Or(options.Config, config.FileName)
	options.Config = ""
	h, err := Open(options)
	if err != nil {
		return nil, err
	}
	path = h.absolute(path)
	if _, err := config.Parse(path, []byte(content)); err != nil {
		return nil, err
	}
	if err := writeNew(path, content); errors.Is(err, fs.ErrExist) {
		return nil, hint.Wrap(fmt.Errorf("there is already a config at %s", path), "edit that one, or move it away first")
	} else if err != nil {
		return nil, fmt.Errorf("cannot write the config: %w", err)
	}
	h.options.Config = canonical(path)
	return h, h.store.Trust(h.options.Config, []byte(content))
}

func writeNew(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
