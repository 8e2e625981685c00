package dpkg

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/builder/tree"
)

// triage finds the packages whose unpacking is no more than copying their
// files, in any order. Only dpkg knows what to do with the others.
func (in *installation) triage() (plain, delicate []*Package, err error) {
	contested, err := in.contested()
	plain, delicate = split(in.ordered, func(p *Package) bool {
		return !contested[p] && !in.contents[p].unusual && in.installed.named(p.name) == nil &&
			p.hasPlainControl() && in.hasPlainConffiles(p)
	})
	return plain, delicate, err
}

var (
	plainControlFiles = []string{
		"clilibs", "conffiles", "config", "control", "md5sums", "postinst", "postrm", "prerm",
		"shlibs", "symbols", "templates", "triggers",
	}
	// delicateFields would be an error, or would mislead dpkg, if they were
	// copied from a control file to the status file.
	delicateFields = []string{"Status", "Conffiles", "Config-Version", "Filename", "Size", "MD5sum", "Triggers-Pending", "Triggers-Awaited"}
)

// hasPlainControl rules out a preinst, and the watching of triggers.
func (p *Package) hasPlainControl() bool {
	for _, f := range p.control {
		if !slices.Contains(plainControlFiles, f.Name) || f.Name == "triggers" && bytes.Contains(f.Content, []byte("interest")) {
			return false
		}
	}
	_, summed := p.control.File("md5sums")
	return summed && !slices.ContainsFunc(delicateFields, func(name string) bool { return p.fields.Get(name) != "" })
}

func (p *Package) conffiles() []string {
	text, _ := p.control.File("conffiles")
	return lines(text)
}

func lines(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// hasPlainConffiles reports whether each is a file that the package installs.
func (in *installation) hasPlainConffiles(p *Package) bool {
	return !slices.ContainsFunc(p.conffiles(), func(name string) bool {
		return in.Recipe.Excludes(name, false) ||
			!slices.ContainsFunc(in.contents[p].entries, func(e entry) bool { return e.path == name && e.node.Mode.IsRegular() })
	})
}

// contested finds the packages with a path that is not theirs alone to fill:
// it exists, is diverted or overridden, or another package has it too. All may
// share a directory on whose mode they agree.
func (in *installation) contested() (map[*Package]bool, error) {
	type claim struct {
		node   *tree.Node
		by     []*Package
		differ bool
	}
	contested, claims, reserved := map[*Package]bool{}, map[string]*claim{}, in.reservedPaths()
	for _, p := range in.ordered {
		for _, e := range in.contents[p].entries {
			if old, err := in.Tree.Stat(e.path); err == nil && old.Mode.IsDir() && e.node.Mode.IsDir() {
				continue
			}
			dir, err := in.Tree.Resolve(path.Dir(e.path))
			if errors.Is(err, tree.ErrEscapes) {
				return nil, unpackError(p, err)
			}
			resolved := path.Join(dir, path.Base(e.path))
			if _, absent := in.Tree.Lstat(resolved); err != nil || absent == nil || reserved[e.path] || reserved[resolved] {
				contested[p] = true
			}
			c := claims[resolved]
			if c == nil {
				claims[resolved] = &claim{node: e.node, by: []*Package{p}}
				continue
			}
			c.by = append(c.by, p)
			c.differ = c.differ || !e.node.Mode.IsDir() || e.node.Mode != c.node.Mode || e.node.UID != c.node.UID || e.node.GID != c.node.GID
		}
	}
	for _, c := range claims {
		for _, p := range c.by {
			contested[p] = contested[p] || c.differ
		}
	}
	return contested, nil
}

// reservedPaths returns the paths that dpkg-divert and dpkg-statoverride know.
func (in *installation) reservedPaths() map[string]bool {
	reserved := map[string]bool{}
	for _, name := range []string{"diversions", "statoverride"} {
		for _, line := range lines(in.databaseFile(name)) {
			if i := strings.IndexByte(line, '/'); i >= 0 {
				reserved[line[i:]] = true
			}
		}
	}
	return reserved
}
