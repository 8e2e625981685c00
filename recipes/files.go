package recipes

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

const accountPattern = `(?:\d{1,9}|[A-Za-z_][\w.-]*)`

var (
	readOctal = yamlfile.Matching(`(?:0o?)?[0-7]{3,4}`, "a mode in octal, such as 0644")
	readOwner = yamlfile.Matching(accountPattern+`(?::`+accountPattern+`)?`, "an owner such as claude, root:shadow or 1000:1000")
)

// readFile reads an item of "files".
func (o origin) readFile(v yamlfile.Value) (File, error) {
	file := File{Mode: 0o644}
	content, owner := "", "0"
	err := v.Decode(yamlfile.Keys{
		"path":    yamlfile.Into(&file.Path, readImagePath),
		"content": yamlfile.Into(&content, yamlfile.Value.Text),
		"source":  yamlfile.Into(&file.Content, o.content),
		"link":    yamlfile.Into(&file.Link, yamlfile.Value.Path),
		"mode":    yamlfile.Into(&file.Mode, readMode),
		"owner":   yamlfile.Into(&owner, readOwner),
	})
	given := slices.DeleteFunc([]string{"content", "source", "link"}, func(key string) bool { return v.Get(key).IsNull() })
	switch {
	case err != nil:
		return File{}, err
	case file.Path == "":
		return File{}, v.Errorf("the file has no path")
	case len(given) != 1:
		return File{}, hint.Wrap(v.Errorf("a file needs exactly one of content, source and link"), "an empty file has content: \"\"")
	case file.Link != "" && !v.Get("mode").IsNull():
		return File{}, v.Get("mode").Errorf("a link has no mode")
	case file.Link != "":
		file.Mode = 0o777
	case content != "":
		file.Content = []byte(content)
	}
	user, group, _ := strings.Cut(owner, ":")
	file.User, file.Group = user, cmp.Or(group, user)
	return file, nil
}

func readImagePath(v yamlfile.Value) (string, error) {
	name, err := v.Path()
	switch {
	case err != nil:
		return "", err
	case !path.IsAbs(name) || strings.HasSuffix(name, "/") || path.Clean(name) == "/":
		return "", v.Errorf("%q is not the absolute path of a file in the image", name)
	case slices.Contains(strings.Split(name, "/"), ".."):
		return "", v.Errorf("%q must not hold \"..\"", name)
	}
	return path.Clean(name), nil
}

func readMode(v yamlfile.Value) (uint32, error) {
	text, err := readOctal(v)
	if err != nil {
		return 0, err
	}
	mode, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 32)
	return uint32(mode), err
}
