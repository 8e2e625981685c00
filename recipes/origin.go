package recipes

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

//go:embed all:builtin
var embedded embed.FS

// maxFileSize bounds a file that a recipe refers to, which is held in memory.
const maxFileSize = 512 * bytesize.MiB

// An origin is where a recipe lies: in the binary, or on the host.
type origin struct {
	builtin bool
	path    string
}

func builtinNames() []string {
	names, _ := fs.Glob(embedded, "builtin/*.yaml") // The pattern is well formed.
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

// locate finds a recipe that is named in dir. A built-in name wins over a file.
func locate(dir, nameOrFile string) origin {
	if slices.Contains(builtinNames(), nameOrFile) {
		return origin{true, "builtin/" + nameOrFile + ".yaml"}
	}
	return origin{false, hostPath(dir, nameOrFile)}
}

// hostPath resolves a path that is written in dir. Backslashes separate names
// on every system, as a recipe is often written on Windows and built in WSL.
func hostPath(dir, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func (o origin) dir() string { return filepath.Dir(o.path) }

// is reports whether both are the same recipe, by whatever path.
func (o origin) is(other origin) bool {
	if o.builtin || other.builtin {
		return o == other
	}
	a, errA := os.Stat(o.path)
	b, errB := os.Stat(other.path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func (o origin) read() ([]byte, error) {
	if o.builtin {
		return embedded.ReadFile(o.path)
	}
	data, err := yamlfile.ReadFile(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = hint.Wrap(err, "name a recipe file, or one of the built-in recipes: %s", strings.Join(builtinNames(), ", "))
	}
	return data, err
}

// content returns the bytes of the file that a value of this recipe names.
func (o origin) content(v yamlfile.Value) ([]byte, error) {
	name, err := v.Path()
	if err != nil {
		return nil, err
	}
	var data []byte
	if o.builtin {
		data, err = embedded.ReadFile(path.Join(path.Dir(o.path), name))
	} else {
		data, err = readRegular(hostPath(o.dir(), name))
	}
	if err != nil {
		return nil, hint.Wrap(v.Errorf("%w", err), "name a file, by a path that is absolute or relative to the recipe")
	}
	return data, nil
}

func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %s", path, bytesize.Format(maxFileSize))
	}
	return os.ReadFile(path)
}
