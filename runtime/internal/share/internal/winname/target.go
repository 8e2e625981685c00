package winname

import "strings"

// LinkTarget translates the target of a Windows symbolic link or junction that
// lies at link, a slash-separated path in the share root. An absolute target
// inside the share becomes relative, so that it works wherever the guest mounts
// the share. One outside it becomes a path that leads nowhere in the guest.
func LinkTarget(root, link, target string) string {
	isAbsolute := strings.HasPrefix(target, `\`) || strings.Index(target, ":") == 1
	parts := elements(target)
	if isAbsolute {
		top := elements(root)
		if len(parts) < len(top) || Fold(strings.Join(parts[:len(top)], "/")) != Fold(strings.Join(top, "/")) {
			return "/outside-the-share/" + strings.Join(parts, "/")
		}
		up := strings.Repeat("../", strings.Count(link, "/"))
		parts = append(elements(up), parts[len(top):]...)
	}
	if len(parts) == 0 {
		return "."
	}
	for i, part := range parts {
		parts[i] = unescape(part)
	}
	return strings.Join(parts, "/")
}

func elements(path string) []string {
	path = strings.TrimPrefix(strings.TrimPrefix(path, `\\?\UNC\`), `\\?\`)
	return strings.FieldsFunc(path, func(r rune) bool { return r == '\\' || r == '/' })
}
