// Package testenv gives tests the real things that they run against: host
// tools, our own commands, and built images.
//
// A test that lacks one is skipped on a developer's machine, and fails in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends a test that cannot run without the thing described.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("missing "+format, args...)
	}
	t.Skipf("missing "+format, args...)
}

// Slow skips the test under -short. Tests that install packages, build an
// image or boot a guest call it first.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Heavy marks a test that needs nothing, but takes seconds under the race
// detector. -short skips it, except on Windows, where only short tests are run.
func Heavy(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "windows" {
		Slow(t)
	}
}

// Tool returns the path of a host program. Tests of a Windows build have none
// of the Linux oracles, and are skipped.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range []string{"", "/usr/sbin", "/sbin"} {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	if runtime.GOOS != "linux" {
		t.Skipf("%s is a Linux tool", name)
	}
	Missing(t, "the program %s: \"make tools\" installs it", name)
	return ""
}

// Root returns the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("cannot find go.mod above the working directory (%v)", err)
	return ""
}

// Binary returns the path of one of our commands, such as "imgbuild". It is
// taken from HATCHERY_TEST_BIN, or else brought up to date in the checkout's bin.
func Binary(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	file := name
	if runtime.GOOS == "windows" {
		file += ".exe"
	}
	if dir := os.Getenv("HATCHERY_TEST_BIN"); dir != "" {
		return filepath.Join(dir, file)
	}
	path := filepath.Join(Root(t), "bin", file)
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-o", path, "./cmd/"+name)
	build.Dir, build.Env = Root(t), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("cannot build %s: %v\n%s", name, err, out)
	}
	return path
}

// Images returns the output directory of "imgbuild all", having checked that
// it holds the named files. It is HATCHERY_TEST_IMAGES, or the checkout's dist.
func Images(t testing.TB, files ...string) string {
	t.Helper()
	Slow(t)
	dir := os.Getenv("HATCHERY_TEST_IMAGES")
	if dir == "" {
		dir = filepath.Join(Root(t), "dist")
	}
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
			Missing(t, "%s in %s: \"make images\" builds it", file, dir)
		}
	}
	return dir
}
