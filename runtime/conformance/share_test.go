package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/share"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// A shareCase is an empty directory in a guest's workspace.
type shareCase struct {
	session
	onHost, inGuest string
	// ntfs says that modes and links are kept in the store, and not in the files.
	ntfs bool
}

func newShareCase(t *testing.T, s session, ntfs bool) shareCase {
	onHost, inGuest := s.subdir(t)
	return shareCase{s, onHost, inGuest, ntfs}
}

func (c shareCase) path(name string) string { return filepath.Join(c.onHost, filepath.FromSlash(name)) }

func (c shareCase) run(t *testing.T, command sandbox.Command) string {
	t.Helper()
	command.Dir = c.inGuest
	return c.try(t, command).succeeded(t)
}

func (c shareCase) bash(t *testing.T, text string, args ...string) string {
	t.Helper()
	return c.run(t, script(text, args...))
}

func (c shareCase) python(t *testing.T, program string) string {
	t.Helper()
	return c.run(t, sandbox.Command{Args: []string{"python3", "-I", "-"}, Stdin: strings.NewReader(program)})
}

var shareCases = []struct {
	name string
	test func(*testing.T, shareCase)
	// usesModes marks the cases that take another path on NTFS.
	usesModes bool
}{
	{"git", shareGit, true},
	{"npm", shareNpm, true},
	{"executables", shareExecutables, true},
	{"names", shareNames, true},
	{"archives", shareArchives, true},
	{"open files", shareOpenFiles, true},
	{"FIFOs and sockets", shareFIFOsAndSockets, true},
	{"SQLite", shareSQLite, false},
	{"locks", shareLocks, false},
	{"mmap", shareMmap, false},
	{"large file", shareLargeFile, false},
	{"large directory", shareLargeDirectory, false},
	{"df", shareDf, false},
	{"host edits", shareHostEdits, false},
}

func TestShare(t *testing.T) {
	for _, c := range shareCases {
		t.Run(c.name, func(t *testing.T) { c.test(t, newShareCase(t, shared(t), runtime.GOOS == "windows")) })
	}
}

func TestShareAsOnNTFS(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("TestShare is this on Windows")
	}
	t.Setenv(share.EmulateVariable, "1")
	s := newProject(t, "sandbox: {network: {mode: none}}").boot(t)
	for _, c := range shareCases {
		if c.usesModes {
			t.Run(c.name, func(t *testing.T) { c.test(t, newShareCase(t, s, true)) })
		}
	}
}

func TestShareStaysReadOnlyAfterARemount(t *testing.T) {
	s := shared(t)
	dir := must(os.MkdirTemp(filepath.Join(s.base, "docs"), "case"))(t)
	writeFile(t, filepath.Join(dir, "manual"), "as written")
	before := must(os.Stat(filepath.Join(dir, "manual")))(t)
	out := s.sh(t, `
		# With a source named, mount does not repeat the options that /proc/mounts shows, which Linux cannot read back.
		sudo mount -o remount,nosuid,nodev,rw share /mnt/docs
		trap 'sudo mount -o remount,nosuid,nodev,ro share /mnt/docs' EXIT
		grep -q ' /mnt/docs 9p rw,' /proc/mounts
		cd "/mnt/docs/$1"
		sudo sh -c 'exec 2>&1; echo x >manual; echo x >new; rm manual; mv manual moved; mkdir dir; ln -s a link; chmod 777 manual; touch manual; cat manual'`,
		filepath.Base(dir))
	equal(t, "refusals in "+out, strings.Count(out, "Read-only file system"), 8)
	contains(t, "the output", out, "as written")
	after := must(os.Stat(filepath.Join(dir, "manual")))(t)
	equal(t, "the file", fmt.Sprint(after.Mode(), after.ModTime()), fmt.Sprint(before.Mode(), before.ModTime()))
	equal(t, "entries", len(must(os.ReadDir(dir))(t)), 1)
}
