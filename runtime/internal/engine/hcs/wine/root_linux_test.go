package wine

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/recipes"
)

const recipeFile = "testdata/wine.yaml"

// installation returns a directory with Wine's files in usr and etc, and a
// Windows 11 in prefix. It is made once for each version of the recipe.
func installation(t *testing.T) string {
	t.Helper()
	recipe, err := recipes.Load(recipeFile, recipes.Options{})
	must(t, err)
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "hatchery-tests", "wine-"+recipe.Digest()[len("sha256:"):][:16])
	must(t, os.MkdirAll(filepath.Dir(dir), 0o755))
	lock := flock.New(dir + ".lock")
	must(t, lock.Lock())
	defer lock.Close()

	complete := filepath.Join(dir, "complete")
	if _, err := os.Stat(complete); err == nil {
		return dir
	}
	prefix, work := filepath.Join(dir, "prefix"), t.TempDir()
	must(t, os.RemoveAll(dir))
	must(t, os.MkdirAll(prefix, 0o755))
	raw := filepath.Join(work, "wine.raw")
	run(t, exec.Command(testenv.Binary(t, "imgbuild"), "rootfs", "--recipe", recipeFile, "--out", work))
	run(t, exec.Command(testenv.Tool(t, "qemu-img"), "convert", "-O", "raw", filepath.Join(work, "wine.vhdx"), raw))
	extract := exec.Command(testenv.Tool(t, "debugfs"), "-R", "rdump /usr /etc .", raw)
	extract.Dir = dir
	run(t, extract)
	// Wine saves the registry when its server ends.
	run(t, machine{installation: dir, prefix: prefix}.command(t, prefix, "sh", "-ec", `
		wine wineboot --init
		wine winecfg -v win11
		wine sc create vmcompute binpath= vmcompute.exe start= demand
		wineserver --wait`))
	must(t, os.WriteFile(complete, nil, 0o644))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", filepath.Base(cmd.Path), err, out)
	}
	return string(out)
}
