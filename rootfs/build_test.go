//go:build linux

package rootfs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
)

// serverRecipe has a script that calls su, and checks the system from inside.
const serverRecipe = `
extends: base
packages: [postgresql-common]
files:
  - {path: /opt/new/owned, content: x, owner: "postgres:claude", mode: "2750"}
  - {path: /opt/new/link, link: owned, owner: claude}
run:
  - useradd --create-home --groups postgres alice
  - runuser -u alice -- sh -c 'mkdir ~alice/closed; touch ~alice/closed/file; chmod 0 ~alice/closed'
  - |
    test -z "$(dpkg --audit)"
    apt-get -qq -o Dir::Cache=/dev/shm check
    if dpkg --verify | grep -Ev '^missing +/usr/share/(doc|doc-base|help|info|lintian|locale|man)/'; then exit 1; fi
    if grep '^Triggers-' /var/lib/dpkg/status; then exit 1; fi
    test "$(stat -c %U:%G /etc/shadow)" = root:shadow
    test "$(stat -c %a:%G /usr/bin/ssh-agent)" = 2755:_ssh
    test "$(id -u claude) $(stat -c %U /workspace)" = "1000 claude"
    test -f /etc/resolv.conf -a ! -L /etc/resolv.conf -a -d /mnt -a ! -e /usr/sbin/policy-rc.d
    visudo -cq
    python3 -c 'import socket; socket.AF_VSOCK'
    for tool in node npm git curl wget rg mkfs.ext4 blkid mount ip; do command -v $tool; done
`

// TestOrdinaryUser builds what "make images" has built, which in CI is root's
// work, and then more on top of it.
func TestOrdinaryUser(t *testing.T) {
	images, u := testenv.Images(t, "base.vhdx", "base.lock.json"), newUser(t)
	sameBytes := func(t *testing.T, name string, args ...string) string {
		lock, err := os.ReadFile(filepath.Join(testenv.Images(t, name+".vhdx", name+".lock.json"), name+".lock.json"))
		disktest.Must(t, err)
		u.write(t, "given.json", lock)
		output := u.imgbuild(t, append([]string{"rootfs", "--lock", "given.json"}, args...)...)
		for _, file := range []string{name + ".vhdx", name + ".lock.json"} {
			if got, want := digest(t, u.path("dist/"+file)), digest(t, filepath.Join(images, file)); got != want {
				t.Errorf("%s has the SHA-256 %s, and in %s %s (is that build stale?)", file, got, images, want)
			}
			disktest.Must(t, os.Remove(u.path("dist/"+file)))
		}
		return output
	}
	t.Run("base", func(t *testing.T) { sameBytes(t, "base") })
	t.Run("base from the cache", func(t *testing.T) {
		if output := sameBytes(t, "base", "--offline"); strings.Contains(output, "Configuring") {
			t.Errorf("the tree was built again:\n%s", output)
		}
	})
	t.Run("desktop", func(t *testing.T) { sameBytes(t, "base-gui", "--gui") })
	t.Run("against mmdebstrap", func(t *testing.T) {
		u.write(t, "server.yaml", []byte(serverRecipe))
		u.imgbuild(t, "rootfs", "--recipe", "server.yaml")
		compareWithMmdebstrap(t, map[string]string{
			"base":                filepath.Join(images, "base"),
			u.path("server.yaml"): u.path("dist/server"),
		})
	})
}

func TestChildUpgradesItsParent(t *testing.T) {
	u, vendor := newUser(t), debtest.NewArchive(t.Cleanup)
	script := map[string]string{"postinst": "#!/bin/sh\necho \"after '$2'\" >>/srv/history\n"}
	vendor.Publish(debtest.Suite{Name: "old", Packages: []debtest.Package{{Name: "libtool-x", Version: "1", Control: script}}})
	vendor.Publish(debtest.Suite{Name: "new", Packages: []debtest.Package{
		{Name: "libtool-x", Version: "2", Control: script}, {Name: "tool-x", Fields: []string{"Depends: libtool-x (>= 2)"}},
	}})
	u.write(t, "vendor.gpg", vendor.Key.Public())
	from := func(suite string) string {
		return "repositories: [{url: " + vendor.URL + ", suites: [" + suite + "], key: vendor.gpg}]\n"
	}
	u.write(t, "small.yaml", []byte("size: 512M\n"))
	u.write(t, "parent.yaml", []byte("extends: small.yaml\npackages: [libtool-x]\n"+from("old")))
	u.write(t, "child.yaml", []byte("extends: parent.yaml\npackages: [tool-x]\n"+from("new")))
	u.imgbuild(t, "rootfs", "--recipe", "child.yaml")
	got := disktest.Debugfs(t, disktest.Raw(t, u.path("dist/child.vhdx")), "cat /srv/history")
	if want := "after ''\nafter '1'"; !strings.Contains(got, want) {
		t.Errorf("the postinst ran %q, want %q", got, want)
	}
}
