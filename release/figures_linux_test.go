package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
)

const megabyte = 1e6

// BenchmarkFigures publishes the real images, pulls them over loopback, and
// fails if a size is past its limit. "make release-figures" runs it.
func BenchmarkFigures(b *testing.B) {
	images := testenv.Images(b, "base.vhdx", "base-gui.vhdx", "initrd.img", "kernel")
	d := newDesk(b)
	atMost := func(limit, value float64, unit string) {
		if b.ReportMetric(value, unit); value > limit {
			b.Errorf("%s is %.1f, and may be at most %.1f", unit, value, limit)
		}
	}
	size := func(dir, name string) float64 {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			b.Fatal(err)
		}
		return float64(info.Size())
	}
	first := d.release(images, "v1")
	base, desktop := size(first, "base.vhdx.zst"), size(first, "base-gui.vhdx.zst")

	releasetest.Write(b, d.dir, releasetest.Files{"more.yaml": []byte("name: base\nextends: base\npackages: [tree]\n")})
	d.run("imgbuild", "rootfs", "--recipe", "more.yaml", "--out", "more")
	for _, name := range []string{"initrd.img", "kernel", "modules.img"} {
		if err := os.Symlink(filepath.Join(images, name), d.path("more/"+name)); err != nil {
			b.Fatal(err)
		}
	}
	second := d.release("more", "v2")

	server := releasetest.Serve(b, first)
	var memory int64
	var cpu time.Duration
	pull := func(dir string, args ...string) (sent float64) {
		server.Reset(dir, releasetest.Fault{})
		cmd := d.command(b.Context(), "runtime", append([]string{"pull", "--from", server.URL, "--key", "keys/cosign.pub"}, args...)...)
		d.finish(cmd)
		memory = max(memory, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
		cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return float64(server.Sent())
	}

	pull(first)
	b.ReportMetric(cpu.Seconds(), "base-pull-cpu-s")
	peer := exec.Command(testenv.Tool(b, "zstd"), "-qd", filepath.Join(first, "base.vhdx.zst"), "-o", d.path("peer"))
	if err := peer.Run(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric((peer.ProcessState.UserTime() + peer.ProcessState.SystemTime()).Seconds(), "base-unzstd-cpu-s")

	sent := pull(second)
	b.ReportMetric(sent/megabyte, "update-MB")
	b.ReportMetric(float64(server.Requests("base.vhdx.zst")), "update-ranges")
	atMost(10, 100*sent/base, "update-%-of-base")

	// Chunks that the desktop repeats within itself are not the base's doing.
	d.store = b.TempDir()
	alone := pull(first, "--gui")
	d.store = b.TempDir()
	withBase := pull(first)
	sent = pull(first, "--gui")
	boot := size(first, "initrd.img") + size(first, "kernel") + size(first, "modules.img")
	b.ReportMetric(sent/megabyte, "desktop-after-base-MB")
	b.ReportMetric(float64(server.Requests("base-gui.vhdx.zst")), "desktop-ranges")
	atMost(20, 100-100*(alone-boot-sent)/base, "base-%-not-reused")
	b.ReportMetric(withBase/megabyte, "first-pull-MB")

	atMost(150, base/megabyte, "base-MB")
	atMost(650, desktop/megabyte, "desktop-MB")
	atMost(150, float64(memory)/megabyte, "pull-memory-MB")
}
