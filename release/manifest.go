package release

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	debversion "pault.ag/go/debian/version"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// maxFile is the limit in bytes on a file of a release. None may be empty.
const maxFile = 1 << 40

// A Manifest says what a release holds. It is the release's manifest.json.
type Manifest struct {
	// Format is the version of this document's own layout.
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Protocol is the version of the protocol between host and guest that the
	// publisher's build of Hatchery speaks.
	Protocol int `json:"protocol"`
	// Imgbuild and Go are the versions of the program that made the release.
	Imgbuild string `json:"imgbuild"`
	Go       string `json:"go"`
	// Images describes the disk images once expanded, such as base.vhdx.
	Images []File `json:"images"`
	// Assets describes the files as published, such as base.vhdx.zst.
	Assets []File `json:"assets"`
}

// A File is an image or an asset.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// SHA256 is in lower-case hex.
	SHA256 string `json:"sha256"`
}

// Find returns the image or asset of that name.
func (m Manifest) Find(name string) (File, bool) {
	for _, f := range slices.Concat(m.Images, m.Assets) {
		if f.Name == name {
			return f, true
		}
	}
	return File{}, false
}

// OlderThan reports whether m's version comes before other's. Runs of digits
// compare as numbers, and a hyphen begins a pre-release: v1.9.0 is older than
// v1.10.0-rc.1, which is older than v1.10.0.
func (m Manifest) OlderThan(other Manifest) bool {
	order := func(version string) debversion.Version {
		return debversion.Version{Version: strings.ReplaceAll(strings.TrimPrefix(version, "v"), "-", "~")}
	}
	return debversion.Compare(order(m.Version), order(other.Version)) < 0
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// UnmarshalJSON reads a manifest, and refuses one that is of a newer format or
// at odds with itself. Its names are then safe to use as names of files.
func (m *Manifest) UnmarshalJSON(data []byte) error {
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if head.Format != layout.Format {
		return hint.Wrap(fmt.Errorf("it has format %d, and this program reads format %d", head.Format, layout.Format),
			"install the version of Hatchery that came with the release")
	}
	type fields Manifest
	if err := json.Unmarshal(data, (*fields)(m)); err != nil {
		return err
	}
	if err := layout.CheckVersion(m.Version); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, f := range slices.Concat(m.Images, m.Assets) {
		if err := layout.CheckName(f.Name); err != nil {
			return err
		}
		if f.Size <= 0 || f.Size > maxFile || !digestPattern.MatchString(f.SHA256) {
			return fmt.Errorf("the size or digest of %s is malformed", f.Name)
		}
		if seen[f.Name] {
			return fmt.Errorf("%s is listed twice", f.Name)
		}
		seen[f.Name] = true
	}
	for _, image := range m.Images {
		if !strings.HasSuffix(image.Name, layout.Image) || !seen[image.Name+layout.Frames] || !seen[image.Name+layout.Index] {
			return fmt.Errorf("%s is not an image with its two assets", image.Name)
		}
	}
	return nil
}
