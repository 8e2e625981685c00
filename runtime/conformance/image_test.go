package conformance

import (
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func TestBaseImage(t *testing.T) {
	s := shared(t)
	t.Run("its tools run", func(t *testing.T) {
		equal(t, "python", s.sh(t, `python3 -c 'print(6*7)'`), "42")
		equal(t, "node", s.sh(t, `node -p '6*7'`), "42")
		contains(t, "git and npm", s.sh(t, `git --version; npm --version`), "git version 2.", "\n9.")
		equal(t, "the locale", s.sh(t, `locale charmap`), "UTF-8")
	})
	t.Run("its package database is sound", func(t *testing.T) {
		equal(t, "dpkg --audit", s.sh(t, `sudo dpkg --audit 2>&1`), "")
		s.sh(t, `sudo apt-get check`)
		for line := range strings.Lines(s.try(t, sandbox.Command{Args: []string{"dpkg", "--verify"}, User: "root"}).succeeded(t)) {
			if fields := strings.Fields(line); fields[0] != "missing" || !leftOut(fields[len(fields)-1]) && !leftOut(fields[1]) {
				t.Errorf("dpkg --verify: %s", line)
			}
		}
	})
	t.Run("scripts' owners are kept", func(t *testing.T) {
		equal(t, "owners", s.sh(t, `stat -c '%a %U:%G' /etc/shadow /usr/bin/ssh-agent`), "640 root:shadow\n2755 root:_ssh")
	})
	t.Run("the root is an overlay that can rename the image's directories", func(t *testing.T) {
		equal(t, "the root's type", s.sh(t, `stat -f -c %T /`), "overlayfs")
		s.sh(t, `sudo python3 -c 'import os; os.rename("/usr/share/nano", "/usr/share/n"); os.rename("/usr/share/n", "/usr/share/nano")'`)
	})
	t.Run("commands can make user namespaces", func(t *testing.T) {
		equal(t, "the id", s.sh(t, `unshare --map-root-user id -u`), "0")
	})
	t.Run("the link's secret is nowhere to be read", func(t *testing.T) {
		equal(t, "files", s.sh(t, `sudo ls /proc/1/root/init /proc/1/root/hatchery.secret 2>/dev/null || true`), "/proc/1/root/init")
	})
}

// leftOut reports whether the path is documentation or a translation.
func leftOut(path string) bool {
	for _, dir := range []string{"doc", "doc-base", "man", "info", "locale", "lintian", "help", "groff", "linda"} {
		if strings.HasPrefix(path, "/usr/share/"+dir+"/") {
			return !strings.HasSuffix(path, "/copyright")
		}
	}
	return false
}
