package initrd

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
)

// moduleGroups are the drivers that the agent asks for. Each one costs time at
// every boot. Those that a kernel has built in are left out of its bundle.
var moduleGroups = []struct {
	list    protocol.ModuleList
	modules []string
}{
	{protocol.ModulesCommon, []string{"sd_mod", "ext4", "overlay", "9p", "9pnet_fd", "veth"}},
	{protocol.ModulesVirtio, []string{"virtio_pci", "virtio_console", "virtio_scsi"}},
	{protocol.ModulesHyperV, []string{"hv_storvsc", "hv_sock"}},
	{protocol.ModulesLoopback, []string{"vsock_loopback"}},
}

// BuildKernel writes kernel, modules.img and kernel.lock.json, and returns
// their paths. The modules are a plain cpio archive to append to the initrd.
func BuildKernel(ctx context.Context, opts Options) ([]string, error) {
	paths, err := buildKernel(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot build the kernel bundle: %w", err)
	}
	return paths, nil
}

func buildKernel(ctx context.Context, opts Options) ([]string, error) {
	// The generic kernel, because the smaller one for clouds has no 9P.
	in, err := obtain(ctx, opts, "kernel", "linux-image-amd64")
	if err != nil {
		return nil, err
	}
	step := progress.Start(ctx, "Unpacking the kernel", 0)
	defer step.Done()
	k, err := readKernel(ctx, in.Debs)
	if err != nil {
		return nil, err
	}
	modules, err := k.bundle()
	if err != nil {
		return nil, err
	}
	return in.publish(ctx, opts.Out,
		output{"kernel", func(w io.Writer) error {
			_, err := w.Write(k.image)
			return err
		}},
		output{"modules.img", func(w io.Writer) error { return cpio.Write(w, in.Epoch, modules...) }},
	)
}

// A kernel is what its packages hold.
type kernel struct {
	release string // as "uname -r" prints it
	image   []byte
	modules *moduleSet
}

const imagePrefix = "boot/vmlinuz-"

func readKernel(ctx context.Context, debs []builder.Deb) (*kernel, error) {
	files, err := readFiles(ctx, debs, func(name string) bool {
		return strings.HasPrefix(name, imagePrefix) || strings.Contains(name, "lib/modules/")
	})
	if err != nil {
		return nil, err
	}
	var releases []string
	for name := range files {
		if release, ok := strings.CutPrefix(name, imagePrefix); ok {
			releases = append(releases, release)
		}
	}
	if len(releases) != 1 {
		return nil, fmt.Errorf("the packages hold %d kernels in /boot, and should hold one", len(releases))
	}
	return &kernel{releases[0], files[imagePrefix+releases[0]], newModuleSet(files)}, nil
}

// bundle lays out the modules of all groups, as the agent looks for them.
func (k *kernel) bundle() ([]cpio.Entry, error) {
	dir := path.Join(protocol.ModuleDir, k.release)
	files := map[string][]byte{}
	for _, group := range moduleGroups {
		order, err := k.modules.loadOrder(group.modules)
		if err != nil {
			return nil, fmt.Errorf("kernel %s: %w", k.release, err)
		}
		var list []byte
		for _, m := range order {
			files[m.name+".ko"] = m.object
			list = fmt.Appendln(list, m.name+".ko")
		}
		files[string(group.list)] = list
	}
	entries := []cpio.Entry{directory(protocol.ModuleDir), directory(dir)}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entries = append(entries, cpio.Entry{Name: path.Join(dir, name), Mode: 0o644, Data: files[name]})
	}
	return entries, nil
}
