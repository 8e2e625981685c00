package dpkg

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"regexp"
	"slices"

	"pault.ag/go/debian/dependency"
	"pault.ag/go/debian/version"

	"github.com/hatchery/hatchery/builder/internal/deb"
)

// A Package is a .deb to install, or an entry of the status file.
type Package struct {
	// Data returns the name of a file that holds the package's data archive,
	// decompressed. It may wait for that file to be made.
	Data func() (string, error)

	name       string
	version    version.Version
	fields     textproto.MIMEHeader
	control    deb.Control
	preDepends []dependency.Relation
	needs      []dependency.Relation // Pre-Depends, then Depends
	provides   []dependency.Possibility
}

// validName matches the names of packages and architectures, which become
// parts of paths and of command lines.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+._-]*$`)

// NewPackage describes the package that has this control archive. The caller
// must set Data.
func NewPackage(control deb.Control) (*Package, error) {
	text, _ := control.File("control")
	packages, err := parseParagraphs(text)
	if err == nil && len(packages) != 1 {
		err = fmt.Errorf("it describes %d packages", len(packages))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the control file: %w", err)
	}
	packages[0].control = control
	return packages[0], nil
}

// parseParagraphs reads a control or status file, whose syntax is that of
// mail headers.
func parseParagraphs(text []byte) (packages []*Package, err error) {
	for r := textproto.NewReader(bufio.NewReader(bytes.NewReader(text))); err == nil; {
		var fields textproto.MIMEHeader
		if fields, err = r.ReadMIMEHeader(); len(fields) == 0 || err != nil && !errors.Is(err, io.EOF) {
			continue
		}
		p, err := parseFields(fields)
		if err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return packages, nil
}

func parseFields(fields textproto.MIMEHeader) (p *Package, err error) {
	p = &Package{name: fields.Get("Package"), fields: fields}
	if !validName.MatchString(p.name) || !validName.MatchString(fields.Get("Architecture")) {
		return nil, fmt.Errorf("%q for %q is not a package's name and architecture", p.name, fields.Get("Architecture"))
	}
	if p.version, err = version.Parse(fields.Get("Version")); err != nil {
		return nil, fmt.Errorf("the version of %s: %w", p.name, err)
	}
	var lists [3]*dependency.Dependency
	for i, field := range []string{"Pre-Depends", "Depends", "Provides"} {
		if lists[i], err = dependency.Parse(fields.Get(field)); err != nil {
			return nil, fmt.Errorf("the %s of %s: %w", field, p.name, err)
		}
	}
	p.preDepends, p.needs = lists[0].Relations, slices.Concat(lists[0].Relations, lists[1].Relations)
	p.provides = lists[2].GetAllPossibilities()
	return p, nil
}

// id is the name by which the database knows the package.
func (p *Package) id() string {
	if p.fields.Get("Multi-Arch") == "same" {
		return p.name + ":" + p.fields.Get("Architecture")
	}
	return p.name
}
