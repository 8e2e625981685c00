package recipes

import (
	"regexp"
	"strings"
	"sync"
)

// Excludes reports whether a package's file at the absolute path is left out
// of the image. As in dpkg, the last rule that matches decides, and an
// excluded directory or symbolic link stays if an include rule might match
// something below it.
func (r *Recipe) Excludes(path string, dirOrLink bool) bool {
	excluded := false
	for _, rule := range r.PathRules {
		if pattern, err := compileGlob(rule.Glob); err == nil && pattern.MatchString(path) {
			excluded = !rule.Include
		}
	}
	if !excluded || !dirOrLink {
		return excluded
	}
	for _, rule := range r.PathRules {
		fixed := rule.Glob
		if i := strings.IndexAny(fixed, `*?[\`); i >= 0 {
			fixed = fixed[:i]
		}
		if rule.Include && strings.HasPrefix(path, strings.TrimRight(fixed, "/")) {
			return false
		}
	}
	return true
}

var (
	// globToken is an escaped character, a bracket expression, or one character.
	globToken = regexp.MustCompile(`(?s)\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|.`)
	// compiledGlobs spares compiling each rule again for every file of an image.
	compiledGlobs sync.Map
)

// compileGlob translates a pattern of fnmatch(3), used with no flags.
func compileGlob(glob string) (*regexp.Regexp, error) {
	if pattern, ok := compiledGlobs.Load(glob); ok {
		return pattern.(*regexp.Regexp), nil
	}
	expression := globToken.ReplaceAllStringFunc(glob, func(token string) string {
		switch {
		case token == "*":
			return ".*"
		case token == "?":
			return "."
		case strings.HasPrefix(token, "[!"):
			return "[^" + token[2:]
		case len(token) > 1 && token[0] == '[':
			return token
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	pattern, err := regexp.Compile("(?s)^" + expression + "$")
	if err == nil {
		compiledGlobs.Store(glob, pattern)
	}
	return pattern, err
}
