// Package buildpeer builds an image with the usual tools, from the packages of
// one of our locks: mmdebstrap, then mke2fs -d, then qemu-img convert. Tests
// compare its tree with ours, and the benchmark its time. It needs root.
package buildpeer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/recipes"
)

// A Peer is ready to build one recipe.
type Peer struct {
	recipe     *recipes.Recipe
	repository string
	options    []string
}

// New makes a repository of exactly the locked packages in dir, which must be empty.
func New(ctx context.Context, dir string, recipe *recipes.Recipe, lock *builder.Lock, source *builder.Source) (*Peer, error) {
	layers, err := builder.Fetch(ctx, recipe, lock, source)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, layer := range layers {
		for _, d := range layer.Debs {
			link := filepath.Join(dir, d.Name+".deb")
			_ = os.Remove(link) // to a version that this layer upgrades
			if err := os.Symlink(d.File, link); err != nil {
				return nil, err
			}
			names = append(names, d.Name)
		}
	}
	const index = `cd "$1"; dpkg-scanpackages . >Packages
printf 'Suite: %s\nDate: %s\nSHA256:\n %s %s Packages\n' "$2" "$(date -Ru)" "$(sha256sum <Packages | cut -c-64)" "$(wc -c <Packages)" >Release`
	if err := run(ctx, "sh", "-ec", index, "sh", dir, recipe.Suite); err != nil {
		return nil, err
	}
	p := &Peer{recipe, dir, []string{
		"--mode=root", "--variant=essential", "--include=" + strings.Join(names, ","),
		"--aptopt=APT::Sandbox::User root",
	}}
	for _, rule := range recipe.PathRules {
		option := "--dpkgopt=path-exclude="
		if rule.Include {
			option = "--dpkgopt=path-include="
		}
		p.options = append(p.options, option+rule.Glob)
	}
	return p, nil
}

// Tree has mmdebstrap install the packages in the new directory root.
func (p *Peer) Tree(ctx context.Context, root string) error {
	// A mount namespace keeps its mounts from the host, whatever happens.
	return run(ctx, "unshare", slices.Concat([]string{"--mount", "mmdebstrap"}, p.options,
		[]string{p.recipe.Suite, root, "deb [trusted=yes] copy://" + p.repository + " ./"})...)
}

// Customize applies the files and commands of the recipe to a [Peer.Tree].
func (p *Peer) Customize(ctx context.Context, root string) error {
	const (
		// A mount namespace keeps /proc from outliving the command.
		enter = `root=$1; shift; mount -t proc proc "$root/proc"; umask 022; exec env -i PATH=/usr/sbin:/usr/bin chroot "$root" sh -ec "$@"`
		write = `mkdir -p "${1%/*}"; rm -f "$1"
if [ "$2" ]; then ln -s "$2" "$1"; chown -h "$3" "$1"; else printf %s "$5" >"$1"; chown "$3" "$1"; chmod "$4" "$1"; fi`
	)
	inside := func(script string, args ...string) error {
		return run(ctx, "unshare", append([]string{"--mount", "sh", "-ec", enter, "sh", root, script, "sh"}, args...)...)
	}
	var errs []error
	for _, layer := range p.recipe.Layers() {
		for _, f := range layer.Files {
			errs = append(errs, inside(write, f.Path, f.Link, f.User+":"+f.Group, strconv.FormatUint(uint64(f.Mode), 8), string(f.Content)))
		}
		for _, script := range layer.Run {
			errs = append(errs, inside(script))
		}
	}
	return errors.Join(errs...)
}

// Image builds the whole image, as image.vhdx in the empty directory dir.
func (p *Peer) Image(ctx context.Context, dir string) error {
	root := filepath.Join(dir, "root")
	if err := p.Tree(ctx, root); err != nil {
		return err
	}
	return p.Pack(ctx, root, dir)
}

// Pack writes a tree as image.vhdx in dir.
func (p *Peer) Pack(ctx context.Context, root, dir string) error {
	raw := filepath.Join(dir, "image.raw")
	if err := run(ctx, "mke2fs", "-q", "-t", "ext4", "-L", p.recipe.Label, "-d", root, raw, fmt.Sprintf("%dk", p.recipe.Size>>10)); err != nil {
		return err
	}
	return run(ctx, "qemu-img", "convert", "-O", "vhdx", "-o", "block_size=1M", raw, filepath.Join(dir, "image.vhdx"))
}

func run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	// Interrupted, mmdebstrap waits for its children. Killed, it would not.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot run %s: %w\n%s", program, err, output[max(0, len(output)-4000):])
	}
	return nil
}
