//go:build linux

package dropin

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// matches wants all of a text, less the space around it, to match a pattern.
func matches(t *testing.T, what, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(`(?s)^(?:` + pattern + `)$`).MatchString(strings.TrimSpace(text)) {
		t.Fatalf("%.300s: got %q, want a match of %q", what, text, pattern)
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !happened(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// start runs a host program until stop or the end of the test. Its output goes
// to the file log, which is shown if the test fails.
func start(t *testing.T, cmd *exec.Cmd, log string) (stop func()) {
	t.Helper()
	output, err := os.Create(log)
	check(t, err)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(t, cmd.Start())
	for _, file := range append(cmd.ExtraFiles, output) {
		check(t, file.Close())
	}
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended by itself
		_ = cmd.Wait()
	})
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Logf("%s printed:\n%s", cmd.Path, readFile(t, log))
		}
	})
	return stop
}
