package apt

import (
	"fmt"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"
	"pault.ag/go/debian/version"
)

// A relation names packages, as in "libc6 (>= 2.38)". See Debian Policy, 7.1.
type relation struct {
	name     string
	operator string // empty if any version will do
	version  version.Version
	// qualifier is "any", a foreign architecture, or empty for the image's own.
	qualifier string
	// real says that a provider of the name will not do.
	real bool
}

// A requirement is met by any one of its relations.
type requirement []relation

func parseRequirements(text, architecture string) ([]requirement, error) {
	parsed, err := dependency.Parse(text)
	if err != nil {
		return nil, err
	}
	var list []requirement
	for _, alternatives := range parsed.Relations {
		var need requirement
		for _, one := range alternatives.Possibilities {
			r := relation{name: one.Name}
			if one.Arch != nil {
				// By the whole name: x32 has the processor of amd64, yet is foreign to it.
				if name := one.Arch.String(); name != architecture && name != "native" {
					r.qualifier = name
				}
			}
			if one.Version != nil {
				r.operator = one.Version.Operator
				if r.version, err = version.Parse(one.Version.Number); err != nil {
					return nil, err
				}
			}
			need = append(need, r)
		}
		if need != nil {
			list = append(list, need)
		}
	}
	return list, nil
}

func (r relation) String() string {
	text := r.name
	if r.qualifier != "" {
		text += ":" + r.qualifier
	}
	if r.operator != "" {
		text += fmt.Sprintf(" (%s %s)", r.operator, r.version)
	}
	return text
}

func (need requirement) String() string {
	texts := make([]string, len(need))
	for i, r := range need {
		texts[i] = r.String()
	}
	return strings.Join(texts, " | ")
}

func (r relation) admits(v version.Version) bool {
	order := version.Compare(v, r.version)
	switch r.operator {
	case "<<":
		return order < 0
	case "<=":
		return order <= 0
	case "=":
		return order == 0
	case ">=":
		return order >= 0
	case ">>":
		return order > 0
	}
	return true
}

// covers reports whether p is among the packages that r names. Only a provider
// that states a version falls under a relation that has one.
func (r relation) covers(p *Package) bool {
	if r.qualifier != "" && r.qualifier != "any" {
		return false
	}
	if p.Name == r.name && r.admits(p.version) {
		return true
	}
	return !r.real && slices.ContainsFunc(p.provides, func(provided relation) bool {
		return provided.name == r.name && (r.operator == "" || provided.operator == "=" && r.admits(provided.version))
	})
}

// metBy is covers for a dependency, which unlike a conflict needs the
// package's consent to "name:any".
func (r relation) metBy(p *Package) bool {
	return r.covers(p) && (r.qualifier != "any" || p.anyArch)
}
