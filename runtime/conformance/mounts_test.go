package conformance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func TestAddingShares(t *testing.T) {
	s := shared(t)
	dir := filepath.Join(s.base, "late, ä")
	writeFile(t, filepath.Join(dir, "file"), "late")

	equal(t, "its path", s.cli(t, "share", "add", "box", dir).succeeded(t), "/mnt/late, ä")
	equal(t, "its file", s.sh(t, `cat "$1/file"`, "/mnt/late, ä"), "late")
	contains(t, "writing by default", s.try(t, script(`touch "$1/new"`, "/mnt/late, ä")).stderr, "Read-only")
	contains(t, "the same name again", s.cli(t, "share", "add", "box", dir).stderr, "already holds", "--name")

	s.cli(t, "share", "add", "box", dir, "--name", "rw", "--writable").succeeded(t)
	holder := s.start(bounded(t), t, script(`exec 3>/mnt/rw/new; echo -n before >&3; echo holding; read -r; echo -n after >&3`))
	holder.expect(t, "holding")
	contains(t, "the list", s.cli(t, "share", "ls").succeeded(t), "/workspace", "/mnt/docs", "/mnt/rw")

	s.cli(t, "share", "rm", "box", "rw").succeeded(t)
	check(t, s.RemoveShare(bounded(t), "/mnt/late, ä"))
	holder.say(t, "\n")
	equal(t, "the status of a writer that held on", must(holder.end())(t), 1)
	equal(t, "what it wrote", readFile(t, filepath.Join(dir, "new")), "before")
	equal(t, "what is left", s.sh(t, `ls /mnt`), "data\ndocs")

	for dir, want := range map[string]string{
		filepath.VolumeName(dir) + string(filepath.Separator): "root of a filesystem",
		filepath.Join(dir, "file"):                            "not a directory",
		scratch:                                               "holds the store",
	} {
		_, err := s.AddShare(bounded(t), dir, sandbox.ShareOptions{Name: "refused"})
		failsWith(t, err, want)
	}
}

func TestAShareThatCannotBeMountedFailsTheBoot(t *testing.T) {
	p := newProject(t, `
additional_directories: [extra]
sandbox: {network: {mode: none}, provision: "umount /mnt/extra; rmdir /mnt/extra; touch /mnt/extra; echo last words >/dev/console"}`)
	check(t, os.Mkdir(filepath.Join(p.base, "extra"), 0o755))
	_, err := p.Boot(bounded(t), sandbox.BootOptions{})
	failsWith(t, err, "cannot mount the share "+filepath.Join(p.base, "extra")+" at /mnt/extra", "The console ends with", "last words")
	p.wantStopped(t)
}
