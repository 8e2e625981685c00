package rootfs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
)

func TestInspectAgreesWithDpkg(t *testing.T) {
	image := filepath.Join(testenv.Images(t, "base.vhdx"), "base.vhdx")
	report, err := Inspect(image)
	disktest.Must(t, err)
	raw, database := disktest.Raw(t, image), t.TempDir()
	disktest.Debugfs(t, raw, "dump var/lib/dpkg/status "+filepath.Join(database, "status"))
	var got strings.Builder
	for _, p := range report.Packages {
		fmt.Fprintln(&got, p.Name, p.Version, p.Architecture, p.Size>>10)
	}
	want := disktest.Run(t, "dpkg-query", "--admindir", database, "-W", "-f", `${Package} ${Version} ${Architecture} ${Installed-Size}\n`)
	if got.String() != want || len(report.Packages) < 100 || report.Warnings != nil {
		t.Errorf("with the warnings %q, got\n%s\nwant\n%s", report.Warnings, &got, want)
	}
	disktest.CheckVHDX(t, image, report.VirtualSize)
	disktest.Fsck(t, raw)
}

func TestInspectImagesOfOtherTools(t *testing.T) {
	testenv.Heavy(t)
	const status = "var/lib/dpkg/status"
	for name, test := range map[string]struct {
		requests []string // for debugfs
		crash    bool
		packages int
		warning  string
	}{
		"clean":        {packages: 1},
		"no database":  {requests: []string{"rm " + status}},
		"dirty log":    {crash: true, packages: 1, warning: "log was replayed"},
		"mounted":      {requests: []string{"feature needs_recovery"}, packages: 1, warning: "not unmounted cleanly"},
		"link to self": {requests: []string{"rm " + status, "symlink " + status + " status"}, warning: "in circles"},
		"huge":         {requests: []string{"sif " + status + " size 0x7000000000"}, warning: "larger than 128 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, raw, image := t.TempDir(), filepath.Join(t.TempDir(), "raw"), filepath.Join(t.TempDir(), "image.vhdx")
			disktest.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(status)), 0o755))
			disktest.Must(t, os.WriteFile(filepath.Join(dir, status), []byte("Package: a\nStatus: install ok installed\n"), 0o644))
			disktest.Run(t, "mke2fs", "-t", "ext4", "-b", "4096", "-L", "theirs", "-d", dir, raw, "64M")
			for _, request := range test.requests {
				disktest.Run(t, "debugfs", "-w", "-R", request, raw)
			}
			disktest.Run(t, "qemu-img", "convert", "-O", "vhdx", "-o", "block_size=1M", raw, image)
			if test.crash {
				disktest.Crash(t, image, "write 60M 4k", 60<<20)
			}
			report, err := Inspect(image)
			disktest.Must(t, err)
			warnings := strings.Join(report.Warnings, "\n")
			if report.Label != "theirs" || len(report.Packages) != test.packages ||
				!strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
				t.Errorf("got %.500v", fmt.Sprintf("%+v", report))
			}
		})
	}
}
