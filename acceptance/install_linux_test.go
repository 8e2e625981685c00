package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hatchery/hatchery/internal/faulttest"
	"github.com/hatchery/hatchery/internal/testenv"
)

// firstRun starts in an empty directory, with the programs in ~/bin.
const firstRun = `export PATH=~/bin:$PATH; mkdir ~/images ~/project
	for program in imgbuild runtime; do $program --version; $program completion bash | bash -n; done
	cd ~/images; imgbuild all >&2
	cd ~/project; runtime init >&2
	runtime boot --images ~/images/dist -- python3 -c 'print(6*7)'`

// newcomer returns the home of an ordinary user, and a way to run their scripts.
func newcomer(t *testing.T) (home string, run func(script string) string) {
	faulttest.SoakOnly(t) // with empty caches, each takes minutes
	testenv.Tool(t, "qemu-system-x86_64")
	home, err := os.MkdirTemp("", "hatchery-newcomer-") // t.TempDir is closed to other users
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	settings := strings.Split(output(t, shell(t, home, "go env GOPROXY GOSUMDB GONOSUMDB")), "\n")
	return home, func(script string) string {
		cmd := shell(t, home, script, "HOME="+home, "XDG_CACHE_HOME=", "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "HATCHERY_HOME=", "HATCHERY_IMAGES=",
			"GOPROXY="+settings[0], "GOSUMDB="+settings[1], "GONOSUMDB="+settings[2], "GOFLAGS=-modcacherw", "GOBIN="+home+"/bin",
			"GOPATH=", "GOCACHE=", "GOMODCACHE=", "CGO_ENABLED=")
		if os.Geteuid() == 0 {
			output(t, shell(t, home, "chown -R 65534:65534 ."))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		return output(t, cmd)
	}
}

func TestInstallFromAnArchive(t *testing.T) {
	home, run := newcomer(t)
	dir := t.TempDir()
	output(t, shell(t, testenv.Root(t), `"$IMGBUILD" keygen --out "$RELEASE_DIR"; make release-binaries; cp "$RELEASE_DIR"/*.tar.gz "$TO"`,
		"IMGBUILD="+testenv.Binary(t, "imgbuild"), "COSIGN_PASSWORD=secret", "TO="+home,
		"RELEASE_DIR="+dir, "RELEASE_VERSION=v1.2.3", "RELEASE_URL=http://127.0.0.1:1"))
	// Go is not on this PATH, unless the distribution's own is installed.
	got := run("PATH=/usr/bin:/bin; tar xf hatchery-linux-amd64.tar.gz; mv hatchery-linux-amd64 bin\n" + firstRun)
	if want := "imgbuild version v1.2.3\nruntime version v1.2.3\n42\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInstallWithGo(t *testing.T) {
	home, run := newcomer(t)
	output(t, shell(t, testenv.Root(t), `git clone --quiet --bare --no-local . "$TO"`, "TO="+filepath.Join(home, "origin.git")))
	got := run("git clone --quiet file://$HOME/origin.git src; (cd src; go install ./cmd/...); rm -rf src origin.git\n" + firstRun)
	if !strings.HasPrefix(got, "imgbuild version v") || !strings.HasSuffix(got, "\n42\n") {
		t.Errorf("got %q, want the versions and 42", got)
	}
}
