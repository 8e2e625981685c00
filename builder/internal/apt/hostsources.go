package apt

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/recipes"
)

// A hostSource is one address and suite in the host's sources.list(5).
type hostSource struct {
	address, suite string
	components     []string
	signedBy       string
}

type hostSources []hostSource

// readHostSources reads what it can of the apt configuration below root. That
// is the host's own affair, so what is unreadable or malformed is passed over.
func readHostSources(root fs.FS) hostSources {
	if root == nil {
		return nil
	}
	parts, _ := fs.Glob(root, "etc/apt/sources.list.d/*")
	var sources hostSources
	for _, name := range append([]string{"etc/apt/sources.list"}, parts...) {
		text, _ := fs.ReadFile(root, name)
		switch path.Ext(name) {
		case ".list":
			sources = append(sources, parseSourceLines(text)...)
		case ".sources":
			sources = append(sources, parseSourceParagraphs(text)...)
		}
	}
	for i, s := range sources {
		if list, ok := strings.CutPrefix(s.address, "mirror+file:"); ok {
			sources[i].address = firstListed(root, list)
		}
	}
	return slices.DeleteFunc(sources, func(s hostSource) bool { return !usable(s.address) })
}

// firstListed reads a list of apt-transport-mirror(1), as cloud images have.
func firstListed(root fs.FS, list string) string {
	text, _ := fs.ReadFile(root, strings.TrimLeft(list, "/"))
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && usable(words[0]) {
			return words[0]
		}
	}
	return ""
}

var (
	sourceLine     = regexp.MustCompile(`(?m)^[ \t]*deb[ \t]+(?:\[([^\]\n]*)\][ \t]*)?([^\s#]+)[ \t]+([^\s#]+)([^#\n]*)`)
	signedByOption = regexp.MustCompile(`signed-by=\S+`)
)

func parseSourceLines(text []byte) (sources hostSources) {
	for _, m := range sourceLine.FindAllStringSubmatch(string(text), -1) {
		sources = append(sources, hostSource{m[2], m[3], strings.Fields(m[4]), signedByOption.FindString(m[1])})
	}
	return sources
}

// maxHostSources bounds what one file's addresses and suites multiply to.
const maxHostSources = 1024

func parseSourceParagraphs(text []byte) (sources hostSources) {
	const enabled, types, addresses, suites, components, signedBy = 0, 1, 2, 3, 4, 5
	names := []string{enabled: "Enabled", types: "Types", addresses: "URIs", suites: "Suites", components: "Components", signedBy: "Signed-By"}
	_ = scanParagraphs(bytes.NewReader(text), names, func(v [][]byte) error {
		words := func(field int) []string { return strings.Fields(string(v[field])) }
		if slices.Contains([]string{"no", "false"}, strings.ToLower(string(v[enabled]))) || !slices.Contains(words(types), "deb") {
			return nil
		}
		for _, address := range words(addresses) {
			for _, suite := range words(suites) {
				if len(sources) == maxHostSources {
					return nil
				}
				sources = append(sources, hostSource{address, suite, words(components), string(v[signedBy])})
			}
		}
		return nil
	})
	return sources
}

// mirror returns the address that the host has for an archive, or "". Among
// several it prefers one with a suite of updates, which vendors do not have.
func (sources hostSources) mirror(archive recipes.Archive) string {
	first := ""
	for _, s := range sources {
		if !s.serves(archive) {
			continue
		}
		if strings.HasSuffix(s.suite, "-updates") {
			return s.address
		} else if first == "" {
			first = s.address
		}
	}
	return first
}

// serves tells a distribution's own archive by its keyring, or where the entry
// names none, by the last part of its address.
func (s hostSource) serves(archive recipes.Archive) bool {
	security := strings.HasSuffix(s.suite, "-security") || strings.HasSuffix(s.suite, "/updates")
	if security != (archive == recipes.DebianSecurity) || !slices.Contains(s.components, "main") {
		return false
	}
	distribution := strings.TrimSuffix(string(archive), "-security")
	if s.signedBy != "" {
		return strings.Contains(s.signedBy, distribution+"-archive-")
	}
	address := snapshotPath.ReplaceAllString(strings.TrimRight(s.address, "/"), "")
	return strings.Contains(path.Base(address), distribution)
}
