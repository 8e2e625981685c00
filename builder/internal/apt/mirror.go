package apt

import (
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/recipes"
)

// Mirrors finds the addresses of the distributions' archives.
type Mirrors struct {
	// Main and Security are the user's choices, or empty.
	Main, Security string
	// Host is this machine's root directory, whose apt configuration is
	// consulted next. It may be nil.
	Host fs.FS
	// Snapshot replaces the address of Debian's snapshot service.
	Snapshot string
}

// A mirror is one address of a repository.
type mirror struct {
	address string
	// frozen says that it shows a past state of the archive, whose release
	// files have rightly expired.
	frozen bool
}

func isDebian(archive recipes.Archive) bool {
	return archive == recipes.Debian || archive == recipes.DebianSecurity
}

// Check returns an error if one of the user's choices is no usable address.
func (m Mirrors) Check() error {
	for _, address := range []string{m.Main, m.Security, m.Snapshot} {
		if address != "" && !usable(address) {
			return hint.Wrap(fmt.Errorf("cannot use the mirror %q: it is not an http, https or file address", redacted(address)),
				`give the address of the directory that holds "dists", such as https://mirror.example/debian`)
		}
	}
	return nil
}

func usable(address string) bool {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsAny(address, "?#") {
		return false
	}
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" || u.Scheme == "file" && u.Host == "" && u.Path != ""
}

// of returns the addresses at which to look for a repository, in order.
func (m Mirrors) of(repository recipes.Repository) ([]mirror, error) {
	addresses, err := m.addresses(repository)
	var mirrors []mirror
	for _, address := range addresses {
		address = strings.TrimRight(address, "/")
		mirrors = append(mirrors, mirror{address, snapshotPath.MatchString(address)})
	}
	return mirrors, err
}

func (m Mirrors) addresses(repository recipes.Repository) ([]string, error) {
	archive := repository.Archive
	security := archive == recipes.DebianSecurity
	switch {
	case archive == "":
		return []string{repository.URL}, nil
	case security && m.Security != "":
		return []string{m.Security}, nil
	case security && m.Main != "":
		return securityBeside(m.Main), nil
	case m.Main != "":
		return []string{m.Main}, nil
	}
	host := readHostSources(m.Host)
	if address := host.mirror(archive); address != "" {
		return []string{address}, nil
	}
	if address := host.mirror(recipes.Debian); address != "" && security {
		return securityBeside(address), nil
	}
	if isDebian(archive) {
		return []string{m.snapshotNow(archive)}, nil
	}
	return nil, hint.Wrap(fmt.Errorf("no mirror of the %s archive is known here", archive), "name one with --mirror or MIRROR")
}

// securityBeside returns where a mirror of Debian may keep the security
// archive: as debian-security beside debian, or among its own suites.
func securityBeside(main string) []string {
	u, err := url.Parse(strings.TrimRight(main, "/"))
	if err != nil {
		return []string{main}
	}
	parts := strings.Split(u.Path, "/")
	if dated := snapshotPath.MatchString(u.Path); dated && len(parts) > 2 {
		parts[len(parts)-2] += "-security"
	} else if len(parts) > 1 {
		parts[len(parts)-1] += "-security"
	} else {
		parts = append(parts, string(recipes.DebianSecurity))
	}
	u.Path = strings.Join(parts, "/")
	return []string{u.String(), main}
}

func missingSuiteRemedy(archive recipes.Archive) string {
	switch archive {
	case "":
		return "check the repository's url and suites in the recipe"
	case recipes.DebianSecurity:
		return "check the suite's name; if this mirror lacks the security archive, name one that has it with --security-mirror"
	}
	return `check the suite's name, and that the mirror's address is that of the directory that holds "dists"`
}
