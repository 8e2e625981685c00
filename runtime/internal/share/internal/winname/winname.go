// Package winname spells Linux file names so that Windows can store them.
//
// A character that Windows forbids, or that would make a name mean something
// else there (a path, a drive, a stream, a device), moves into Unicode's private
// use area, at U+F000 plus its code. Each name has one spelling on either side.
package winname

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

const escapeBase = 0xf000

// ToHost returns the host's spelling of one element of a guest's path. There is
// none if the name is not UTF-8, or if it is itself the spelling of another.
func ToHost(name string) (host string, ok bool) {
	host = escape(name)
	return host, name != "" && utf8.ValidString(name) && unescape(host) == name
}

// ToGuest is the inverse of [ToHost]. It fails for a name that only a program
// bypassing the Windows API's rules could have made, such as "nul".
func ToGuest(host string) (name string, ok bool) {
	name = unescape(host)
	back, ok := ToHost(name)
	return name, ok && back == host
}

// Fold returns the form that names share if they differ only in case.
func Fold(name string) string { return strings.ToUpper(name) }

func escape(name string) string {
	var b strings.Builder
	for i, r := range name {
		switch {
		case r < ' ', strings.ContainsRune(`/\:*?"<>|`, r),
			i == len(name)-1 && (r == '.' || r == ' '),
			i == 0 && isDevice(name):
			r += escapeBase
		}
		b.WriteRune(r)
	}
	return b.String()
}

// unescape leaves alone a name that escape would not have produced.
func unescape(host string) string {
	name := strings.Map(func(r rune) rune {
		if r > escapeBase && r < escapeBase+utf8.RuneSelf && r != escapeBase+'/' {
			return r - escapeBase
		}
		return r
	}, host)
	if name == host || name == "." || name == ".." || escape(name) != host {
		return host
	}
	return name
}

func isDevice(name string) bool {
	stem, _, hasExtension := strings.Cut(name, ".")
	stem = Fold(strings.TrimRight(stem, " "))
	port := strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT")
	if port {
		port = utf8.RuneCountInString(stem) == 4 && strings.ContainsAny(stem, "123456789¹²³")
	}
	if !port && !slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem) {
		return false
	}
	// Windows 11 takes "aux.c" for a file and older systems do not, so ask.
	return !hasExtension || !filepath.IsLocal(stem+".c")
}
