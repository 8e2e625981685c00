package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHostPath(t *testing.T) {
	home, err := os.UserHomeDir()
	if err != nil {
		t.Fatal(err)
	}
	for written, want := range map[string]string{
		".":                 project,
		"src/":              filepath.Join(project, "src"),
		`.\src\lib\`:        filepath.Join(project, "src", "lib"),
		"../x":              filepath.Join(filepath.Dir(project), "x"),
		"$RECYCLE.BIN":      filepath.Join(project, "$RECYCLE.BIN"),
		"~":                 home,
		`~\code/`:           filepath.Join(home, "code"),
		"/srv//a/":          filepath.VolumeName(project) + filepath.FromSlash("/srv/a"),
		`C:\a\..\b\`:        `C:\b`,
		"d:/a/b":            `d:\a\b`,
		`C:\`:               `C:\`,
		`\\nas\share\a\.\b`: `\\nas\share\a\b`,
	} {
		if got, err := hostPath(project, written); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", written, got, err, want)
		}
	}
}

func TestDesktopImage(t *testing.T) {
	for image, want := range map[string]string{"/a/x.vhdx": "/a/x-gui.vhdx", "/a/x-gui.vhdx": "/a/x-gui.vhdx", `C:\v1.2\x`: `C:\v1.2\x-gui`} {
		if got := desktopImage(image); got != want {
			t.Errorf("%q: got %q, want %q", image, got, want)
		}
	}
}

func TestFindPrefersFlagThenProjectThenUser(t *testing.T) {
	workdir, home := t.TempDir(), t.TempDir()
	for _, name := range []string{"XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	if path, err := Find("", workdir); path != "" || err != nil {
		t.Errorf("with no config: %q, %v", path, err)
	}
	for _, c := range []struct{ flag, path string }{
		{"", filepath.Join(home, "hatchery", "config.yaml")},
		{"", filepath.Join(workdir, FileName)},
		{"other.yaml", filepath.Join(workdir, "other.yaml")},
	} {
		if err := os.MkdirAll(filepath.Dir(c.path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(c.path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
		if path, err := Find(c.flag, workdir); path != c.path || err != nil {
			t.Errorf("got %q, %v; want %q", path, err, c.path)
		}
	}
	if path, err := Find("missing.yaml", workdir); err == nil {
		t.Errorf("a missing --config gave way to %q", path)
	}
}
