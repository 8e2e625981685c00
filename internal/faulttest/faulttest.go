//go:build linux

// Package faulttest serves the tests named TestFault…, which do harm at seeded
// random moments and then look at what is left. "make soak" runs them for longer.
package faulttest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/testenv"
)

func soaking() bool { return os.Getenv("HATCHERY_TEST_SOAK") != "" }

// SoakOnly skips a test that takes too long for "make test".
func SoakOnly(t *testing.T) {
	t.Helper()
	if !soaking() {
		t.Skip(`"make soak" runs it`)
	}
}

// Rounds returns how often to repeat a fault.
func Rounds(usually, inSoak int) int {
	if soaking() {
		return inSoak
	}
	return usually
}

// A Saboteur makes one test's random choices, and marks every process that the
// test starts from then on.
type Saboteur struct {
	*mathrand.Rand
	t    *testing.T
	mark string
}

// New returns a saboteur that is seeded by HATCHERY_TEST_SEED.
func New(t *testing.T) Saboteur {
	testenv.Slow(t)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("HATCHERY_TEST_SEED"), "1"), 10, 64)
	must(t, err)
	t.Logf("HATCHERY_TEST_SEED=%d", seed)
	s := Saboteur{mathrand.New(mathrand.NewPCG(seed, 0)), t, rand.Text()}
	t.Setenv("HATCHERY_TEST_MARK", s.mark)
	return s
}

// Pause waits for up to longest.
func (s Saboteur) Pause(longest time.Duration) { time.Sleep(time.Duration(s.Int64N(int64(longest)))) }

// Kill starts cmd, and kills it within the time that it usually takes.
func (s Saboteur) Kill(cmd *exec.Cmd, usual time.Duration) {
	s.t.Helper()
	must(s.t, cmd.Start())
	s.Pause(usual)
	must(s.t, cmd.Process.Kill())
	_ = cmd.Wait() // it may have finished first
}

// Damage changes a byte of a file, or cuts it short, whatever its permissions.
func (s Saboteur) Damage(path string) {
	s.t.Helper()
	info, err := os.Stat(path)
	must(s.t, err)
	must(s.t, os.Chmod(path, 0o600))
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	must(s.t, err)
	defer f.Close()
	at, b := s.Int64N(info.Size()), []byte{0}
	if s.IntN(3) == 0 {
		err = f.Truncate(at)
	} else if _, err = f.ReadAt(b, at); err == nil {
		_, err = f.WriteAt([]byte{^b[0]}, at)
	}
	must(s.t, cmp.Or(err, f.Chmod(info.Mode())))
}

// Pick returns one of the files that match a pattern.
func (s Saboteur) Pick(pattern string) string {
	s.t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		s.t.Fatalf("there is no %s", pattern)
	}
	return paths[s.IntN(len(paths))]
}

// WantNothingLeft fails if a process of the test's stays, or if any process
// still has something mounted from the directories.
func (s Saboteur) WantNothingLeft(dirs ...string) {
	s.t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		left := s.survivors(dirs)
		if len(left) == 0 {
			return
		} else if time.Now().After(end) {
			s.t.Fatalf("still there: %q", left)
		}
	}
}

func (s Saboteur) survivors(dirs []string) (commands []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		read := func(name string) []byte {
			content, _ := os.ReadFile(process + "/" + name) // it may have ended, or be another user's
			return content
		}
		ours := bytes.Contains(read("environ"), []byte(s.mark))
		for _, dir := range dirs { // the scripts of a build have an environment of their own
			ours = ours || bytes.Contains(read("mountinfo"), []byte(filepath.Base(dir)))
		}
		if ours {
			commands = append(commands, process+" "+strings.ReplaceAll(string(read("cmdline")), "\x00", " "))
		}
	}
	return commands
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
