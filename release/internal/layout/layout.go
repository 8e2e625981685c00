// Package layout holds what the publisher of a release and its reader must
// agree on: the names of its files, and the small formats that sign it.
package layout

import (
	"fmt"
	"regexp"
)

// Format is the version of the manifest that this build writes and reads.
const Format = 1

// The files that every release has.
const (
	Sums      = "SHA256SUMS"
	Signature = Sums + ".sig"
	Bundle    = Sums + ".sigstore.json"
	Manifest  = "manifest.json"
)

// The endings of an image's name, and of the two assets that carry the image,
// whose names are the image's own plus the ending.
const (
	Image  = ".vhdx"
	Frames = ".zst"
	Index  = ".index"
)

// MaxDocument is the limit in bytes on each file that every release has.
const MaxDocument = 1 << 20

// These names mean the same in a URL, in a checksum list and on every
// filesystem, and GitHub does not rewrite them.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._+-]{0,98}[A-Za-z0-9])?$`)

// CheckName refuses a name that a file of a release cannot have.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q is not a name of up to 100 letters, digits and inner . _ + -", name)
	}
	return nil
}

var versionPattern = regexp.MustCompile(`^v?[0-9][0-9A-Za-z.+-]{0,63}$`)

// CheckVersion refuses a version that cannot be ordered against others.
func CheckVersion(version string) error {
	if !versionPattern.MatchString(version) {
		return fmt.Errorf("%q is not a version such as v1.2.0, v1.3.0-rc.1 or 2026.12.01", version)
	}
	return nil
}
