//go:build linux

package rootfs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
