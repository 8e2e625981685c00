package blueprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/releases"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/volume"
)

// A Source is where images come from, unless the config or the environment
// names one.
type Source struct {
	// Dir is an output directory of imgbuild. If it is set, nothing is downloaded.
	Dir     string
	Release releases.Source
}

// Images are the files that a guest boots from.
type Images struct {
	Kernel string `json:"kernel"`
	// Modules is empty for a kernel that needs none.
	Modules  string         `json:"modules,omitempty"`
	Initrd   string         `json:"initrd"`
	Template store.Template `json:"template"`
	// Unfetched is why a dry run could not find the release's files. They then
	// have bare names. A template that it did not import has no digest.
	Unfetched error `json:"-"`
}

const modulesName = "modules.img"

// FindImages returns the context's images, importing and fetching them as needed.
func FindImages(ctx context.Context, o Options) (Images, error) {
	var images Images
	var errs [3]error
	images.Kernel, images.Modules, errs[0] = localKernel(o)
	images.Initrd, errs[1] = localInitrd(o)
	images.Template.Path, errs[2] = localRoot(o)
	if err := cmp.Or(errs[:]...); err != nil {
		return images, err
	}
	if source := images.Template.Path; source != "" {
		var err error
		var imported bool
		if !o.DryRun {
			images.Template, err = o.State.Store.Import(ctx, source)
		} else if images.Template, imported = o.State.Store.Imported(source); !imported {
			images.Template = store.Template{Path: source}
		}
		if err != nil {
			return images, err
		}
	}
	return images, images.fillFromRelease(ctx, o)
}

func (images *Images) fillFromRelease(ctx context.Context, o Options) error {
	want := releases.Want{Kernel: images.Kernel == "", Initrd: images.Initrd == ""}
	if images.Template.Path == "" {
		want.Image = rootName(o.Context.Sandbox)
	}
	if want == (releases.Want{}) {
		return nil
	}
	cache := releases.Open(o.State.Store.ReleasesDir())
	set, err := cache.Lookup(o.Source.Release, want)
	switch {
	case err == nil:
	case o.DryRun && (errors.Is(err, releases.ErrNotCached) || errors.Is(err, releases.ErrNoSource)):
		images.Unfetched, err = err, nil
		set.Kernel.Path, set.Modules.Path, set.Initrd.Path, set.Image.Path = "kernel", modulesName, "initrd.img", want.Image+".vhdx"
	case errors.Is(err, releases.ErrNotCached):
		if err = o.State.Store.Create(); err == nil {
			set, err = cache.Ensure(ctx, o.Source.Release, want)
		}
	}
	if want.Kernel {
		images.Kernel, images.Modules = set.Kernel.Path, set.Modules.Path
	}
	if want.Initrd {
		images.Initrd = set.Initrd.Path
	}
	if want.Image != "" {
		images.Template = store.Template{Path: set.Image.Path, Digest: set.Image.SHA256}
	}
	return err
}

func rootName(sandbox config.Sandbox) string {
	if sandbox.ComputerUse {
		return releases.Desktop
	}
	return releases.Base
}

// The functions below return "" for what must come from the release.

func localKernel(o Options) (kernel, modules string, err error) {
	capabilities, choice := o.Engine.Capabilities(), o.Context.Sandbox.Kernel
	if kernel, err = override("KERNEL"); kernel != "" || err != nil {
		// The agent ignores modules that were built for another kernel.
		for _, dir := range []string{filepath.Dir(kernel), o.Source.Dir} {
			if path := filepath.Join(dir, modulesName); dir != "" && checkFile(path) == nil {
				return kernel, path, err
			}
		}
		return kernel, "", err
	}
	switch {
	case choice != config.ReleaseKernel && capabilities.HostKernel != "":
		return capabilities.HostKernel, "", nil
	case choice == config.HostKernel:
		return "", "", hint.Wrap(fmt.Errorf("the %s engine finds no kernel on this host", capabilities.Name),
			"set sandbox.kernel to release; or on Windows, run \"wsl --install --no-distribution\"")
	}
	if kernel, err = built(o, "kernel", "kernel"); err == nil {
		modules, err = built(o, modulesName, "kernel")
	}
	return kernel, modules, err
}

func localInitrd(o Options) (string, error) {
	initrd, err := override("INITRD")
	if initrd == "" && err == nil {
		initrd, err = built(o, "initrd.img", "initrd")
	}
	if staged := o.Engine.Capabilities().StagedInitrd; initrd == "" && checkFile(staged) == nil {
		initrd = staged
	}
	if initrd == "" || err != nil {
		return "", err
	}
	return initrd, hint.Wrap(checkAgent(initrd), "use the initrd.img of this release, which \"imgbuild initrd\" also builds")
}

// checkAgent spares the user a boot that would wait for an agent that is not there.
func checkAgent(initrd string) error {
	file, err := os.Open(initrd)
	if err != nil {
		return err
	}
	defer file.Close()
	first, err := cpio.FirstFile(file)
	if err != nil || first.Name != protocol.AgentMarker {
		return fmt.Errorf("cannot boot the initrd %s: it does not hold Hatchery's guest agent", initrd)
	}
	if _, err := strconv.Atoi(strings.TrimSpace(string(first.Data))); err != nil {
		return fmt.Errorf("cannot boot the initrd %s: its agent names no protocol version", initrd)
	}
	return nil
}

func localRoot(o Options) (root string, err error) {
	sandbox := o.Context.Sandbox
	command := "rootfs"
	if sandbox.ComputerUse {
		command += " --gui"
	}
	switch root = sandbox.BaseImage; {
	case root == "":
		root, err = built(o, rootName(sandbox)+".vhdx", command)
	case o.DryRun && config.IsForeign(root):
		return root, nil
	default:
		if err = checkFile(root); err != nil {
			err = hint.Wrap(fmt.Errorf("cannot use sandbox.base_image: %w", err), "correct the path, or build the image with \"imgbuild %s\"", command)
		}
	}
	if root == "" || err != nil {
		return "", err
	}
	if _, err := volume.Stat(root); err != nil {
		return "", hint.Wrap(fmt.Errorf("cannot boot the image %s: %w", root, err), "a root is ext4 in a VHDX, as \"imgbuild rootfs\" and \"imgbuild pack\" write it")
	}
	return root, nil
}

// override returns the file that the environment names. A missing one is an
// error, since booting something else would hide the mistake.
func override(what string) (string, error) {
	for _, variable := range []string{"HATCHERY_" + what, "OPENSHRIMP_HCS_" + what} {
		if path := os.Getenv(variable); path != "" {
			if err := checkFile(path); err != nil {
				return "", hint.Wrap(fmt.Errorf("cannot use %s: %w", variable, err), "correct or unset %s", variable)
			}
			return filepath.Abs(path)
		}
	}
	return "", nil
}

// built returns a file of the local image directory, which that imgbuild command makes.
func built(o Options, name, command string) (string, error) {
	if o.Source.Dir == "" {
		return "", nil
	}
	path := filepath.Join(o.Source.Dir, name)
	if err := checkFile(path); err != nil {
		return "", hint.Wrap(fmt.Errorf("cannot use the local images: %w", err), "run \"imgbuild %s\" with that directory as --out", command)
	}
	return path, nil
}

func checkFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("there is no file %s", path)
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file", path)
	}
	return err
}
