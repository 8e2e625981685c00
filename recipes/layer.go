package recipes

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

const (
	namePattern = `[\pL\pN][\pL\pM\pN._+-]{0,99}`
	// maxLabel is the size of s_volume_name in ext4's superblock.
	maxLabel = 16
)

var (
	validName  = regexp.MustCompile(`^` + namePattern + `$`)
	validSuite = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

	readName    = yamlfile.Matching(namePattern, "a name of letters, digits, dots and dashes")
	readSuite   = yamlfile.Matching(validSuite.String(), "the name of a suite, such as "+defaultSuite)
	readPackage = yamlfile.Matching(`[a-z0-9][a-z0-9+.-]*(=[0-9][A-Za-z0-9.+~:-]*)?`, "one package's name in lower case, or NAME=VERSION")
)

// A layer is what one recipe file says, before anything is inherited.
type layer struct {
	Recipe
	origin    origin
	extends   string
	extendsAt yamlfile.Position
}

func readLayer(from origin) (*layer, error) {
	data, err := from.read()
	if err != nil {
		return nil, err
	}
	return parseLayer(from, data)
}

func parseLayer(from origin, data []byte) (*layer, error) {
	root, err := yamlfile.Parse(from.path, data)
	if err != nil {
		return nil, err
	}
	if root.IsNull() {
		return nil, hint.Wrap(root.Errorf("the file is empty"), "begin with \"extends: base\" and a list of packages")
	}
	l := &layer{origin: from, extendsAt: root.Get("extends").Position}
	l.Name = strings.TrimSuffix(filepath.Base(from.path), filepath.Ext(from.path))
	var excludes, includes []PathRule
	err = root.Decode(yamlfile.Keys{
		"name":         yamlfile.Into(&l.Name, readName),
		"extends":      yamlfile.Into(&l.extends, yamlfile.Value.Path),
		"suite":        yamlfile.Into(&l.Suite, readSuite),
		"architecture": yamlfile.Into(&l.Architecture, yamlfile.OneOf("amd64")),
		"repositories": yamlfile.Into(&l.Repositories, yamlfile.ListOf(from.readRepository)),
		"packages":     yamlfile.Into(&l.Packages, yamlfile.ListOf(readPackage)),
		"exclude":      yamlfile.Into(&excludes, yamlfile.ListOf(pathRuleReader(false))),
		"include":      yamlfile.Into(&includes, yamlfile.ListOf(pathRuleReader(true))),
		"files":        yamlfile.Into(&l.Files, yamlfile.ListOf(from.readFile)),
		"run":          yamlfile.Into(&l.Run, yamlfile.ListOf(yamlfile.Value.Script)),
		"size":         yamlfile.Into(&l.Size, yamlfile.Size(1, bytesize.MiB, 16*bytesize.TiB)),
		"label":        yamlfile.Into(&l.Label, readLabel),
	})
	if err != nil {
		return nil, err
	}
	if !validName.MatchString(l.Name) {
		return nil, hint.Wrap(root.Errorf("the file's name cannot be an image's"), "add a line such as \"name: tools\"")
	}
	l.PathRules = slices.Concat(excludes, includes)
	return l, nil
}

func readLabel(v yamlfile.Value) (string, error) {
	label, err := v.Text()
	if err == nil && (label == "" || len(label) > maxLabel || strings.ContainsRune(label, 0)) {
		return "", v.Errorf("%q is not a label of 1 to %d bytes", label, maxLabel)
	}
	return label, err
}

func pathRuleReader(include bool) func(yamlfile.Value) (PathRule, error) {
	return func(v yamlfile.Value) (PathRule, error) {
		glob, err := v.Path()
		if err != nil {
			return PathRule{}, err
		}
		if !strings.HasPrefix(glob, "/") && !strings.HasPrefix(glob, "*") || strings.HasSuffix(glob, "/") {
			return PathRule{}, hint.Wrap(v.Errorf("%q can match no file", glob), "write a pattern for whole absolute paths, such as /usr/share/man/*")
		}
		if _, err := compileGlob(glob); err != nil {
			return PathRule{}, v.Errorf("%q has a malformed [...] set", glob)
		}
		return PathRule{Include: include, Glob: glob}, nil
	}
}
