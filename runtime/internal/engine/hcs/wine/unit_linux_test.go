package wine

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

const conformance = "runtime/conformance"

// TestUnits runs the short tests of every package that has some on Windows.
func TestUnits(t *testing.T) {
	m := newMachine(t)
	m.installHCS(t, bootEcho)
	list := exec.Command("go", "list", "-tags", "standin", "-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}", "./...")
	list.Dir, list.Env = testenv.Root(t), append(os.Environ(), "GOOS=windows")
	dirs, err := list.Output()
	must(t, err)
	for dir := range strings.Lines(string(dirs)) {
		pkg, err := filepath.Rel(list.Dir, strings.TrimSuffix(dir, "\n"))
		must(t, err)
		if pkg != conformance {
			t.Run(strings.ReplaceAll(pkg, "/", "."), func(t *testing.T) {
				t.Parallel()
				m.test(t, pkg, "-test.short", "-test.timeout=10m")
			})
		}
	}
}

// test runs a package's Windows tests, but for those that Wine cannot.
func (m machine) test(t *testing.T, pkg string, flags ...string) {
	exe, dir := m.build(t, "test -c", "./"+pkg, strings.ReplaceAll(pkg, "/", "-")+".test"), filepath.Join(testenv.Root(t), pkg)
	defer os.Remove(exe)
	args := append([]string{"wine", exe, "-test.v=" + strconv.FormatBool(testing.Verbose()), "-test.skip=" + impossible(t, pkg)}, flags...)
	if only := os.Getenv("HATCHERY_TEST_WINE_RUN"); only != "" {
		args = append(args, "-test.run="+only)
	}
	cmd := m.command(t, dir, args...)
	var out strings.Builder
	cmd.Stdout = io.MultiWriter(&out, t.Output())
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Run())
	// Wine also reports success for a program that it could not finish.
	if !strings.Contains("\n"+out.String(), "\nPASS\n") {
		t.Error("the tests did not run to their end")
	}
}

// impossible returns the pattern of a package's cases that are listed as
// beyond Wine, and logs each with its reason.
func impossible(t *testing.T, pkg string) string {
	list, err := os.ReadFile("testdata/impossible.txt")
	must(t, err)
	var patterns []string
	for line := range strings.Lines(string(list)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] == pkg {
			if len(fields) < 3 {
				t.Fatalf("no reason is given in %q", line)
			}
			t.Logf("impossible under Wine: %s: %s", fields[1], strings.Join(fields[2:], " "))
			patterns = append(patterns, "^"+strings.ReplaceAll(regexp.QuoteMeta(fields[1]), "/", "$/^")+"$")
		}
	}
	return strings.Join(patterns, "|")
}
