// Package recipes reads the descriptions of images: which packages they hold,
// where those come from, and what is done after installing them.
//
// Start with [Load]. The file format is in docs/recipes.md.
package recipes

import "slices"

// A Recipe is one layer of an image, with everything that it refers to loaded.
//
// Packages, Files and Run are this layer's own, and apply on top of the
// Parent's finished tree. The other fields already include what is inherited.
type Recipe struct {
	// Name is the base name of the output files, such as "base-gui".
	Name string
	// Parent is the recipe that this one extends, or nil.
	Parent *Recipe

	// Architecture is Debian's name for the processor: "amd64".
	Architecture string
	// Suite is the distribution's release, such as "trixie". All layers share it.
	Suite string
	// Repositories are the parent's, then this layer's.
	Repositories []Repository
	// PathRules are the parent's, then this layer's. See [Recipe.Excludes].
	PathRules []PathRule
	// Size is the size of the filesystem in bytes.
	Size int64
	// Label is the filesystem's label.
	Label string

	// Packages are the names to install, each perhaps pinned as NAME=VERSION.
	Packages []string
	// Files are written, in this order, once the packages are configured.
	Files []File
	// Run holds shell scripts that run last: as root, without network.
	Run []string
}

// Layers returns the chain of recipes that ends in r, the oldest first.
func (r *Recipe) Layers() []*Recipe {
	var layers []*Recipe
	for ; r != nil; r = r.Parent {
		layers = append(layers, r)
	}
	slices.Reverse(layers)
	return layers
}

// An Archive names a distribution's own package archive. Which mirror serves
// it is decided by whoever builds, not by the recipe.
type Archive string

// The archives that a recipe can name.
const (
	Debian         Archive = "debian"
	DebianSecurity Archive = "debian-security"
	Ubuntu         Archive = "ubuntu"
)

// A Repository is a source of packages. It has either an Archive or a URL.
type Repository struct {
	Archive Archive `json:"archive,omitempty"`
	// URL has no trailing slash.
	URL string `json:"url,omitempty"`
	// Suites are directories below dists. In a flat repository they are
	// directories below the URL, and end in a slash, as "./" does.
	Suites []string `json:"suites"`
	// Components is empty if, and only if, the repository is flat.
	Components []string `json:"components,omitempty"`
	// Key holds the OpenPGP public keys that may sign the repository, in
	// binary form even if the recipe named an armoured file.
	Key []byte `json:"key"`
}

// A File is a regular file or a symbolic link that a recipe puts in the image.
type File struct {
	// Path is absolute and clean.
	Path string `json:"path"`
	// Content is a regular file's content.
	Content []byte `json:"content,omitempty"`
	// Link is a symbolic link's target. It is empty for a regular file.
	Link string `json:"link,omitempty"`
	// Mode holds the bits that chmod(2) takes: at most 0o7777.
	Mode uint32 `json:"mode"`
	// User and Group are each a decimal id, or a name in the image's own
	// /etc/passwd and /etc/group. They are "0" unless the recipe gives an owner.
	User  string `json:"user"`
	Group string `json:"group"`
}

// A PathRule is one of dpkg's path-exclude or path-include options.
type PathRule struct {
	Include bool `json:"include,omitempty"`
	// Glob matches whole absolute paths. Its * and ? match slashes too.
	Glob string `json:"glob"`
}
