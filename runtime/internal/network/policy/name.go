package policy

import (
	"errors"
	"regexp"
	"strings"
)

const maxName = 253

var (
	nameSyntax = regexp.MustCompile(`^([A-Za-z0-9_-]{1,63}\.)*[A-Za-z0-9_-]{1,63}$`)
	// Resolvers and proxies read "127.1" and "0x7f000001" as addresses.
	numericEnd = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// CleanName returns a host name in the form that rules match: lower case, with
// no final dot. It refuses whatever a resolver or a proxy might take for
// something other than a name.
func CleanName(name string) (string, error) {
	name = strings.TrimSuffix(name, ".")
	if len(name) > maxName || !nameSyntax.MatchString(name) {
		return "", errors.New("it is not a host name")
	}
	if name = strings.ToLower(name); numericEnd.MatchString(name) {
		return "", errors.New("it is neither a host name nor an address")
	}
	return name, nil
}
