package trust

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/store"
)

// world returns a store, and a directory whose "project" some guest could write to.
func world(t *testing.T) (store.Store, string) {
	s, dir := store.Store{Dir: t.TempDir()}, t.TempDir()
	if err := errors.Join(
		os.MkdirAll(dir+"/project/sub", 0o755), os.Mkdir(dir+"/private", 0o755), s.Expose(dir+"/project"),
		os.Symlink("../private", dir+"/project/out"), os.Symlink("sub", dir+"/project/in"),
		os.Symlink("project/sub", dir+"/into"), os.Symlink("private", dir+"/own"),
		os.Symlink("project/out", dir+"/bounce"),
	); err != nil {
		t.Fatal(err)
	}
	return s, dir
}

func TestAGuestsConfigNeedsTrustWhateverItSays(t *testing.T) {
	s, dir := world(t)
	content := []byte("contexts: {box: {directory: /elsewhere}}")
	for path, needsTrust := range map[string]bool{
		"project/hatchery.yaml":     true,
		"project/sub/hatchery.yaml": true,
		"project/out/hatchery.yaml": true,
		"into/hatchery.yaml":        true,
		"bounce/hatchery.yaml":      true,
		"private/hatchery.yaml":     false,
		"own/hatchery.yaml":         false,
	} {
		path = filepath.Join(dir, path)
		if _, err := Load(s, path, content); (err != nil) != needsTrust {
			t.Errorf("%s: %v", path, err)
		}
		if err := s.Trust(path, content); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(s, path, content); err != nil {
			t.Errorf("%s, trusted: %v", path, err)
		}
		if _, err := Load(s, path, append(content, "\n# \x1b[2K"...)); needsTrust && (err == nil || !strings.Contains(err.Error(), "+# [2K")) {
			t.Errorf("%s, changed: %v", path, err)
		}
	}
}

func TestAGuestsLinkLeadsNowhereElse(t *testing.T) {
	s, dir := world(t)
	for path, refused := range map[string]bool{
		"project/out": true, "project/out/ca.pem": true, "bounce": true,
		"project": false, "project/in": false, "into": false, "own": false, "private": false,
	} {
		if err := CheckPath(s, filepath.Join(dir, path)); (err != nil) != refused {
			t.Errorf("%s: %v", path, err)
		}
	}
}
