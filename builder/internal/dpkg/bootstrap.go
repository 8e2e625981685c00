package dpkg

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/hint"
)

// leaders go before all other packages of a new system: one has the modes of
// the shared directories, and the other's preinst writes /etc/passwd.
var leaders = []string{"base-passwd", "base-files"}

// layFoundation gives an empty tree a merged /usr and an empty database.
func (in *installation) layFoundation() error {
	if newSet(in.Packages...).named("dpkg") == nil {
		return hint.Wrap(errors.New("cannot install packages: dpkg is not among the essential ones"),
			`add "extends: base" to the recipe, or a repository that has a whole distribution`)
	}
	first, rest := split(in.ordered, func(p *Package) bool { return slices.Contains(leaders, p.name) })
	slices.SortFunc(first, func(a, b *Package) int { return slices.Index(leaders, a.name) - slices.Index(leaders, b.name) })
	in.ordered = slices.Concat(first, rest)

	errs := []error{in.write(database+"info/format", 0o644, []byte("1\n")), in.write(database+"available", 0o644, nil)}
	for _, name := range []string{"bin", "lib", "lib64", "sbin"} {
		errs = append(errs, in.Tree.Put("/usr/"+name, &tree.Node{Mode: fs.ModeDir | 0o755, ModTime: in.Epoch}),
			in.Tree.Put(name, &tree.Node{Mode: fs.ModeSymlink | 0o777, ModTime: in.Epoch, Target: "usr/" + name}))
	}
	return errors.Join(errs...)
}

// extractAll puts every package's files where they will be. Essential packages
// must work in that state, and so make a dpkg that can install them properly.
func (in *installation) extractAll() error {
	for _, p := range in.ordered {
		if err := in.extract(p, nil); err != nil {
			return unpackError(p, err)
		}
	}
	return nil
}
