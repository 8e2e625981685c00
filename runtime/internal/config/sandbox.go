package config

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

// maxPersistentPaths leaves room for the root's disks among a controller's 64.
const maxPersistentPaths = 60

var (
	backends = []string{"hcs", "qemu"}

	defaultSandbox = Sandbox{
		MemoryMB: 2048,
		CPUs:     min(2, runtime.NumCPU()),
		DiskSize: 20 * bytesize.GiB,
		RootSize: 20 * bytesize.GiB,
		Desktop:  Desktop{Width: 1280, Height: 720},
		Network:  Network{Mode: "public"},
	}

	readMemory   = yamlfile.Size(bytesize.MiB, 256*bytesize.MiB, bytesize.TiB)
	readDiskSize = yamlfile.Size(bytesize.GiB, 64*bytesize.MiB, 8*bytesize.TiB)
)

func (r *reader) sandboxKeys(s *Sandbox) yamlfile.Keys {
	keys := yamlfile.Keys{
		"enabled":          func(yamlfile.Value) error { return nil }, // skipReason has read it.
		"backend":          yamlfile.Into(&s.Backend, yamlfile.OneOf(backends...)),
		"base_image":       yamlfile.Into(&s.BaseImage, r.path),
		"kernel":           yamlfile.Into(&s.Kernel, yamlfile.OneOf(HostKernel, ReleaseKernel)),
		"memory":           yamlfile.Into(&s.MemoryMB, readMemoryMB),
		"cpus":             yamlfile.Into(&s.CPUs, yamlfile.Between(1, 1024)),
		"disk_size":        yamlfile.Into(&s.DiskSize, readWholeDiskSize),
		"root_size":        yamlfile.Into(&s.RootSize, readWholeDiskSize),
		"persistent_paths": yamlfile.Into(&s.PersistentPaths, readPersistentPaths),
		"provision":        yamlfile.Into(&s.Provision, yamlfile.Value.Script),
		"computer_use":     yamlfile.Into(&s.ComputerUse, yamlfile.Value.Bool),
		"desktop":          yamlfile.Into(&s.Desktop, readDesktop),
		"network":          yamlfile.Into(&s.Network, r.network),
		"ports":            yamlfile.Into(&s.Ports, readPorts),
		"secrets":          yamlfile.Into(&s.Secrets, readSecrets),
	}
	maps.Copy(keys, r.openShrimpKeys())
	return keys
}

func (r *reader) sandbox(v yamlfile.Value) (Sandbox, error) {
	s := defaultSandbox
	if err := v.Decode(r.sandboxKeys(&s)); err != nil {
		return s, err
	}
	if strings.TrimSpace(s.Provision) == "" {
		s.Provision = ""
	}
	if s.ComputerUse && s.BaseImage != "" {
		s.BaseImage = desktopImage(s.BaseImage)
	}
	if desktop := v.Get("desktop"); !s.ComputerUse && !desktop.IsNull() {
		r.note(desktop, "has no effect without computer_use")
	}
	if s.Network.Mode == "none" {
		for _, idle := range []yamlfile.Value{v.Get("secrets"), v.Get("network").Get("allow")} {
			if !idle.IsNull() {
				r.note(idle, "has no effect while the network's mode is none")
			}
		}
	}
	return s, nil
}

// desktopImage returns x-gui.vhdx for x.vhdx, and for itself.
func desktopImage(image string) string {
	extension := path.Ext(baseName(image))
	return strings.TrimSuffix(strings.TrimSuffix(image, extension), "-gui") + "-gui" + extension
}

func readMemoryMB(v yamlfile.Value) (int, error) {
	size, err := readMemory(v)
	return int(size / bytesize.MiB), err
}

// readWholeDiskSize rounds a size such as 1.3GB down to whole mebibytes.
func readWholeDiskSize(v yamlfile.Value) (int64, error) {
	size, err := readDiskSize(v)
	return size - size%bytesize.MiB, err
}

func readDesktop(v yamlfile.Value) (Desktop, error) {
	desktop := defaultSandbox.Desktop
	err := v.Decode(yamlfile.Keys{
		"width":  yamlfile.Into(&desktop.Width, yamlfile.Between(320, 7680)),
		"height": yamlfile.Into(&desktop.Height, yamlfile.Between(240, 4320)),
	})
	return desktop, err
}

func readPersistentPaths(v yamlfile.Value) ([]string, error) {
	paths, err := yamlfile.ListOf(readPersistentPath)(v)
	slices.Sort(paths)
	if paths = slices.Compact(paths); len(paths) > maxPersistentPaths {
		return nil, v.Errorf("a guest can have at most %d persistent paths", maxPersistentPaths)
	}
	return paths, err
}

func readPersistentPath(v yamlfile.Value) (string, error) {
	name, err := v.Path()
	if err != nil {
		return "", err
	}
	if !path.IsAbs(name) {
		return "", hint.Wrap(v.Errorf("%q is not an absolute path in the guest", name), "write it in full, such as /home/claude/.cache")
	}
	name = path.Clean(name)
	top, _, _ := strings.Cut(name[1:], "/")
	if slices.Contains([]string{"", "dev", "proc", "sys"}, top) || name == "/workspace" || name == "/mnt" {
		return "", hint.Wrap(v.Errorf("%s cannot be a volume, as the guest mounts something else there", name),
			"name a directory such as /home/claude or /workspace/node_modules")
	}
	return name, nil
}
