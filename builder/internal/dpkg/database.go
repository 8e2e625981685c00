package dpkg

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/builder/tree"
)

const database = "/var/lib/dpkg/"

// databaseFile returns nothing for a file that dpkg has not yet had to write.
func (in *installation) databaseFile(name string) []byte {
	text, _ := in.Tree.ReadFile(database + name)
	return text
}

func (in *installation) write(path string, mode fs.FileMode, content []byte) error {
	return in.Tree.Put(path, &tree.Node{Mode: mode, ModTime: in.Epoch, Content: tree.Bytes(content)})
}

func (in *installation) readStatus() error {
	packages, err := parseParagraphs(in.databaseFile("status"))
	if err != nil {
		return fmt.Errorf("cannot read dpkg's status file: %w", err)
	}
	in.installed = newSet(packages...)
	return nil
}

// unpack does to the tree what "dpkg --unpack" would, for plain packages.
func (in *installation) unpack(packages []*Package) error {
	status := bytes.NewBuffer(in.databaseFile("status"))
	for _, p := range packages {
		err := in.extract(p, p.conffiles())
		if err == nil {
			err = in.record(p, status)
		}
		if err != nil {
			return unpackError(p, err)
		}
	}
	return in.write(database+"status", 0o644, status.Bytes())
}

// extract copies a package's files into the tree. Those in conffiles get the
// name under which they wait for the package to be configured.
func (in *installation) extract(p *Package, conffiles []string) error {
	for _, e := range in.contents[p].entries {
		n, name := e.node, e.path
		if in.Recipe.Excludes(name, !n.Mode.IsRegular()) {
			continue
		}
		if n.Mode.IsDir() {
			if old, err := in.Tree.Stat(name); err == nil && old.Mode.IsDir() {
				continue
			}
			copied := *n
			n = &copied
		} else if slices.Contains(conffiles, name) {
			name += ".dpkg-new"
		}
		if err := in.Tree.Put(name, n); err != nil {
			return err
		}
	}
	return nil
}

// record enters a package in the database, as unpacked.
func (in *installation) record(p *Package, status *bytes.Buffer) error {
	info := database + "info/" + p.id() + "."
	for _, f := range p.control {
		if f.Name == "control" {
			fmt.Fprintf(status, "%s\nStatus: install ok unpacked\n", bytes.TrimSpace(f.Content))
		} else if err := in.write(info+f.Name, fs.FileMode(f.Mode)&^0o022, f.Content); err != nil {
			return err
		}
	}
	if conffiles := p.conffiles(); len(conffiles) > 0 {
		fmt.Fprintf(status, "Conffiles:\n %s newconffile\n", strings.Join(conffiles, " newconffile\n "))
	}
	status.WriteString("\n")

	var list bytes.Buffer
	for _, e := range in.contents[p].entries { // the excluded ones too, as dpkg does
		if list.WriteString(e.path); e.path == "/" {
			list.WriteString(".")
		}
		list.WriteString("\n")
	}
	return in.write(info+"list", 0o644, list.Bytes())
}

// fileTriggers returns the watched paths at or below which packages have an entry.
func (in *installation) fileTriggers(packages []*Package) (fired []string) {
	for _, line := range lines(in.databaseFile("triggers/File")) {
		watched, _, _ := strings.Cut(line, " ")
		touches := func(e entry) bool {
			rest, ok := strings.CutPrefix(e.path, watched)
			return ok && (rest == "" || rest[0] == '/')
		}
		if !slices.Contains(fired, watched) &&
			slices.ContainsFunc(packages, func(p *Package) bool { return slices.ContainsFunc(in.contents[p].entries, touches) }) {
			fired = append(fired, watched)
		}
	}
	return fired
}

// writePathRules has dpkg leave out what the recipe does, in the guest too.
func (in *installation) writePathRules() error {
	if len(in.Recipe.PathRules) == 0 {
		return nil
	}
	text := bytes.NewBufferString("# What the image's recipe leaves out of packages. Remove this file and\n# reinstall a package to get all of it.\n")
	for _, rule := range in.Recipe.PathRules {
		option := "path-exclude"
		if rule.Include {
			option = "path-include"
		}
		fmt.Fprintf(text, "%s=%s\n", option, rule.Glob)
	}
	return in.write("/etc/dpkg/dpkg.cfg.d/hatchery", 0o644, text.Bytes())
}
