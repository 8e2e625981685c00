package initrd

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/recipes"
)

func TestKernelBundle(t *testing.T) {
	paths := ok(BuildKernel(t.Context(), realOptions(t)))(t)
	root := t.TempDir()
	run(t, root, ok(os.ReadFile(paths[1]))(t), testenv.Tool(t, "cpio"), "-i")
	release := ok(os.ReadDir(filepath.Join(root, protocol.ModuleDir)))(t)[0].Name()
	dir := filepath.Join(root, protocol.ModuleDir, release)

	// The boot protocol's magic, and the version string that its header points to.
	if image := ok(os.ReadFile(paths[0]))(t); string(image[0x202:0x206]) != "HdrS" || !bytes.Contains(image[:1<<15], []byte(release+" (")) {
		t.Errorf("the kernel is not a bzImage of %s", release)
	}

	modinfo, listed := testenv.Tool(t, "modinfo"), map[string]bool{}
	for list, want := range map[protocol.ModuleList]string{
		protocol.ModulesCommon: "ext4.ko", protocol.ModulesVirtio: "virtio_scsi.ko",
		protocol.ModulesHyperV: "hv_sock.ko", protocol.ModulesLoopback: "vsock_loopback.ko",
	} {
		names := strings.Fields(string(ok(os.ReadFile(filepath.Join(dir, string(list))))(t)))
		if !slices.Contains(names, want) {
			t.Errorf("%s lacks %s: %q", list, want, names)
		}
		var loaded []string // names and aliases
		for _, name := range names {
			field := func(key string) []string {
				return strings.Fields(strings.NewReplacer(",", " ", "-", "_", "pre:", "").Replace(run(t, dir, nil, modinfo, "-F", key, "./"+name)))
			}
			for _, need := range slices.Concat(field("depends"), field("softdep")) {
				if !slices.Contains(loaded, need) {
					t.Errorf("%s has %s before %s, which that needs", list, name, need)
				}
			}
			loaded, listed[name] = slices.Concat(loaded, field("name"), field("alias")), true
		}
	}
	if files := ok(filepath.Glob(filepath.Join(dir, "*.ko")))(t); len(files) != len(listed) {
		t.Errorf("there are %d modules, and the lists name %d", len(files), len(listed))
	}
}

func TestFailureKeepsThePreviousBundle(t *testing.T) {
	in := &inputs{builder.Layer{Recipe: &recipes.Recipe{Name: "kernel"}}, &builder.Lock{}}
	writing := func(name, text string, result error) output {
		return output{name, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, result)
		}}
	}
	dir := t.TempDir()
	paths := ok(in.publish(t.Context(), dir, writing("kernel", "old", nil), writing("modules.img", "old", nil)))(t)
	in.lock.Suite = "new"
	if _, err := in.publish(t.Context(), dir, writing("kernel", "new", nil), writing("modules.img", "new", syscall.ENOSPC)); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	for _, path := range paths {
		if text := ok(os.ReadFile(path))(t); bytes.Contains(text, []byte("new")) {
			t.Errorf("%s was replaced", path)
		}
	}
	if left := ok(os.ReadDir(dir))(t); len(left) != 3 {
		t.Errorf("the directory holds %v", left)
	}
}
