package config

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

var (
	// windowsRoot matches the drive or the network share of an absolute path.
	windowsRoot = regexp.MustCompile(`^(?:([A-Za-z]:)[\\/]|(\\\\[^\\/]+[\\/][^\\/]+))`)
	driveOnly   = regexp.MustCompile(`^[A-Za-z]:`)
	variable    = regexp.MustCompile(`^(?:%\w+%|\$(?:env:)?\{?[A-Z_]+\}?(?:[\\/]|$))`)
)

// IsForeign reports whether a path from a config is a Windows path on another
// system, where it can be shown in a plan but not opened.
func IsForeign(path string) bool { return runtime.GOOS != "windows" && windowsRoot.MatchString(path) }

func (r *reader) path(v yamlfile.Value) (string, error) {
	name, err := v.Path()
	if err != nil {
		return "", err
	}
	if name, err = hostPath(r.dir, name); err != nil {
		return "", v.Errorf("%w", err)
	}
	return name, nil
}

// hostPath returns the absolute, clean form of a path that is written in dir.
func hostPath(dir, name string) (string, error) {
	slashed := strings.ReplaceAll(name, `\`, "/")
	switch {
	case filepath.IsAbs(name):
		return filepath.Clean(name), nil
	case IsForeign(name):
		root := windowsRoot.FindStringSubmatch(name)
		rest := path.Clean("/" + slashed[len(root[0]):])
		return strings.ReplaceAll(root[1]+root[2]+rest, "/", `\`), nil
	case driveOnly.MatchString(name):
		return "", hint.Wrap(fmt.Errorf("%q has no backslash after its drive", name), `write the whole path, as C:\Users\me`)
	case variable.MatchString(name):
		return "", hint.Wrap(fmt.Errorf("variables are not expanded in %q", name), "use ~ for your home directory, or write the whole path")
	case slashed == "~" || strings.HasPrefix(slashed, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot expand ~: %w", err)
		}
		return filepath.Join(home, slashed[1:]), nil
	case strings.HasPrefix(slashed, "/"):
		return filepath.Clean(filepath.VolumeName(dir) + slashed), nil
	}
	return filepath.Join(dir, slashed), nil
}

// baseName returns the last element of a path that hostPath made, or "" for a root.
func baseName(name string) string {
	if IsForeign(name) {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	_, base := path.Split(filepath.ToSlash(name))
	return base
}
