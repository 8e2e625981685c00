package conformance

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// wantClean has e2fsck look at a disk that no guest is writing.
func wantClean(t *testing.T, vhdx string) {
	t.Helper()
	raw := disktest.Raw(t, vhdx)
	disktest.Fsck(t, raw)
	if features := disktest.Debugfs(t, raw, "features"); strings.Contains(features, "needs_recovery") {
		t.Errorf("%s was not unmounted: %s", vhdx, features)
	}
}

func TestVolumes(t *testing.T) {
	settings := func(gigabytes int, paths string) string {
		return "sandbox: {network: {mode: none}, disk_size: " + strconv.Itoa(gigabytes) + ", persistent_paths: [" + paths + "]}"
	}
	const size = `df -BG --output=size ~ | tail -n 1 | tr -d ' '`
	p := newProject(t, settings(1, "/home/claude, /workspace/node_modules, /home/claude/.local/share/app, /opt/new"))
	writeFile(t, filepath.Join(p.dir, "node_modules", "windows.node"), "MZ")

	s := p.boot(t)
	equal(t, "a volume starts as the root is", s.sh(t, `cmp ~/.bashrc /etc/skel/.bashrc; stat -c %U ~ ~/.bashrc ~/.local /opt/new | uniq`), "claude")
	equal(t, "a volume in a share starts empty", s.sh(t, `ls -A node_modules; stat -c %U node_modules`), "claude")
	equal(t, "its size", s.sh(t, size), "1G")
	equal(t, "the kernel's complaints", s.sh(t, `sudo `+protocol.BusyboxPath+` dmesg | grep -i 'ext4.*\(invalid\|error\)' || true`), "")
	s.sh(t, `for dir in ~ node_modules ~/.local/share/app /opt/new; do echo "$dir" >"$dir/mark"; done
		head -c 48M /dev/zero | tr '\0' x >~/large; sync; echo lost | sudo tee /etc/mark`)
	if exists(filepath.Join(p.dir, "node_modules", "mark")) {
		t.Error("a volume's file reached the host")
	}
	_, err := p.Compact(bounded(t))
	failsWith(t, err, "is running")
	p.killSupervisor(t)

	// Reordered, one left out, and larger.
	p.configure(t, settings(3, "/home/claude/.local/share/app, /workspace/node_modules, /home/claude"))
	s = p.boot(t)
	equal(t, "what was synced", s.sh(t, `cat ~/mark node_modules/mark ~/.local/share/app/mark`), "/home/claude\nnode_modules\n/home/claude/.local/share/app")
	equal(t, "the size", s.sh(t, size), "3G")
	s.sh(t, `test ! -e /etc/mark -a ! -e /opt/new; rm ~/large; echo unsynced >~/late; (exec 3>>~/late; trap '' TERM HUP; exec sleep 999) &`)
	s.cli(t, "stop").succeeded(t)
	t.Run("stop leaves it clean", func(t *testing.T) { wantClean(t, p.disk(t, "/home/claude")) })

	done := must(p.Compact(bounded(t), "/home/claude"))(t)
	if len(done) != 1 || done[0].Before-done[0].After < 45<<20 || done[0].Partial != "" {
		t.Errorf("compacting gave %+v, want the 48 MiB back", done)
	}
	contains(t, "what rm says", s.cli(t, "rm", "box").stderr, "kept the volume of /opt/new")
	s.cli(t, "clean").succeeded(t)
	contains(t, "the list", s.cli(t, "volume", "ls").succeeded(t), "/opt/new", "3.0 GiB")

	p.configure(t, settings(1, "/opt/new, /home/claude"))
	s = p.boot(t)
	equal(t, "what lasted", s.sh(t, `cat /opt/new/mark ~/mark ~/late; `+size), "/opt/new\n/home/claude\nunsynced\n3G")
	volumes := must(p.Volumes())(t)
	check(t, p.Remove(bounded(t), sandbox.RemoveOptions{Volumes: true}))
	equal(t, "the volumes before", len(volumes), 4)
	for _, v := range volumes {
		equal(t, v.Path+" exists", exists(v.File), false)
	}
	equal(t, "the host's own file", readFile(t, filepath.Join(p.dir, "node_modules", "windows.node")), "MZ")
}
