package apt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pault.ag/go/debian/version"

	"github.com/hatchery/hatchery/builder/internal/cache"
)

// A Package is one version of a package in one repository.
type Package struct {
	File
	// Source is the source package's name, if that differs.
	Source string
	// Repository is a position in the list that the catalog was made from.
	Repository int

	version   version.Version
	essential bool
	// anyArch says that it meets dependencies of the form "name:any".
	anyArch  bool
	optional bool
	priority int // the lower, the more basic
	needs    []requirement
	excludes []relation // Conflicts and Breaks, which both forbid the pair
	provides []relation
	// defect says why the index's entry is of no use. One such entry spoils
	// only the builds that need it.
	defect error
}

func (p *Package) String() string { return p.Name + " " + p.Version }

var (
	priorities = []string{"required", "important", "standard", "optional", "extra"}
	// nameSyntax is dpkg's, which is laxer than Debian's policy.
	nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+._-]*$`)
)

func parsePackage(r record, architecture string) *Package {
	p := &Package{
		File: File{
			Name: r.get(colName), Version: r.get(colVersion), Architecture: r.get(colArchitecture),
			Path: path.Clean(r.get(colFilename)),
		},
		essential: r.get(colEssential) == "yes",
		anyArch:   r.get(colMultiArch) == "allowed",
		priority:  slices.Index(priorities, r.get(colPriority)),
	}
	if p.priority < 0 {
		p.priority = len(priorities)
	}
	if source, _, _ := strings.Cut(r.get(colSource), " "); source != p.Name {
		p.Source = source
	}
	p.defect = cmp.Or(p.parseFile(r), p.parseRelations(r, architecture))
	return p
}

func (p *Package) parseFile(r record) (err error) {
	if !nameSyntax.MatchString(p.Name) {
		return fmt.Errorf("%q is not a package's name", p.Name)
	}
	if p.version, err = version.Parse(p.Version); err != nil {
		return err
	}
	if p.Size, err = strconv.ParseInt(r.get(colSize), 10, 62); err != nil || p.Size <= 0 {
		return fmt.Errorf("%q is not a size", r.get(colSize))
	}
	if !fs.ValidPath(p.Path) || p.Path == "." {
		return fmt.Errorf("%q is not a path within the repository", r.get(colFilename))
	}
	switch {
	case r.get(colSHA256) != "":
		p.Digest = cache.Digest("sha256:" + strings.ToLower(r.get(colSHA256)))
	case r.get(colSHA512) != "":
		p.Digest = cache.Digest("sha512:" + strings.ToLower(r.get(colSHA512)))
	default:
		return errors.New("it has no SHA-256 or SHA-512 digest")
	}
	return p.Digest.Check()
}

func (p *Package) parseRelations(r record, architecture string) (defect error) {
	parse := func(columns ...column) (all []requirement) {
		for _, c := range columns {
			list, err := parseRequirements(r.get(c), architecture)
			if err != nil {
				defect = fmt.Errorf("%s: %w", columnFields[c], err)
			}
			all = append(all, list...)
		}
		return all
	}
	p.needs = parse(colPreDepends, colDepends)
	p.excludes = slices.Concat(parse(colConflicts, colBreaks)...)
	p.provides = slices.Concat(parse(colProvides)...)
	return defect
}

// names returns the package's own name, and those that it provides.
func (p *Package) names() []string {
	names := []string{p.Name}
	for _, provided := range p.provides {
		names = append(names, provided.name)
	}
	return names
}
