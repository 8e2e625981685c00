package release_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/faulttest"
	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
)

func TestFaultsOfAPull(t *testing.T) {
	harm, d := faulttest.New(t), newDesk(t)
	shared := releasetest.Noise(0, 8*mib)
	var images [2][]byte
	var releases [2]string
	for i := range images {
		images[i] = slices.Concat(releasetest.Noise(byte(i+1), 16*mib), shared)
		releases[i] = d.release(releasetest.Dir(t, releasetest.Files{"base.vhdx": images[i]}), fmt.Sprint("v", i+1))
	}
	server := releasetest.Serve(t, releases[0])
	pull := []string{"pull", "--from", server.URL, "--key", "keys/cosign.pub", "--allow-older"}
	wantPulled := func(i int) {
		t.Helper()
		d.run("runtime", append(pull, "--out", "plain")...)
		if got, err := os.ReadFile(d.path("plain/base.vhdx")); !bytes.Equal(got, images[i]) {
			t.Fatalf("the pulled image has other bytes (%v)", err)
		}
		d.run("runtime", "images", "prune")
		d.holds("verify", "base.vhdx current")
	}
	began := time.Now()
	d.run("runtime", pull...)
	usual := time.Since(began)

	for round := range faulttest.Rounds(4, 100) {
		next := (round + 1) % 2
		server.Reset(releases[next], releasetest.Fault{IgnoreRange: harm.IntN(4) == 0})
		harm.Kill(d.command(t.Context(), "runtime", pull...), usual)
		harm.WantNothingLeft()
		if listed := d.run("runtime", "images", "verify", "--json"); !strings.Contains(listed, `"current"`) {
			t.Fatalf("a killed update has left no image to boot: %s", listed)
		}
		wantPulled(next)
		harm.Damage(harm.Pick(filepath.Join(d.store, "releases", "files", "*")))
		wantPulled(next)
	}

	// The disk fills after the space was checked, and is freed again.
	const script = `mount -t tmpfs -o size=80m none "$HATCHERY_HOME"
		"$@" & until [ -e full ]; do sleep 0.01; done
		cat /dev/zero >"$HATCHERY_HOME/filler" 2>/dev/null || rm full
		if wait $!; then exit 1; fi
		rm "$HATCHERY_HOME/filler"; "$@"; "$1" images verify`
	server.Reset(releases[0], releasetest.Fault{After: 4 * mib, Then: func() {
		for err := os.WriteFile(d.path("full"), nil, 0o644); err == nil && t.Context().Err() == nil; _, err = os.Stat(d.path("full")) {
			time.Sleep(10 * time.Millisecond)
		}
	}})
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "unshare"), append([]string{"-rm", "sh", "-ec", script, "sh", d.programs["runtime"]}, pull...)...)
	cmd.Dir, cmd.Env = d.dir, d.command(t.Context(), "runtime").Env
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "no space left on device\nhint: free") {
		t.Errorf("with a full disk: %v\n%s", err, output)
	}
}
