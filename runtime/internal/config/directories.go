package config

import (
	"cmp"
	"fmt"

	"github.com/hatchery/hatchery/internal/yamlfile"
)

var readMountName = yamlfile.Matching(`\.?[^./\\\p{C}][^/\\\p{C}]{0,60}`, "the name of a directory below /mnt")

// directories reads "additional_directories", and gives each its own name.
func (r *reader) directories(v yamlfile.Value) ([]Directory, error) {
	names, paths := map[string]bool{}, map[string]bool{}
	directories, err := yamlfile.ListOf(func(v yamlfile.Value) (Directory, error) {
		d, err := r.directory(v)
		switch {
		case err != nil:
			return d, err
		case paths[d.Path]:
			return d, v.Errorf("%s is already listed", d.Path)
		case d.Name != "" && names[d.Name]:
			return d, v.Errorf("another directory is already named %q", d.Name)
		}
		names[d.Name], paths[d.Path] = true, true
		return d, nil
	})(v)
	for i, d := range directories {
		if d.Name != "" {
			continue
		}
		base := cmp.Or(baseName(d.Path), "root")
		d.Name = base
		for n := 2; names[d.Name]; n++ {
			d.Name = fmt.Sprintf("%s-%d", base, n)
		}
		names[d.Name], directories[i] = true, d
	}
	return directories, err
}

func (r *reader) directory(v yamlfile.Value) (d Directory, err error) {
	if !v.IsMapping() {
		d.Path, err = r.path(v)
		return d, err
	}
	err = v.Decode(yamlfile.Keys{
		"path":      yamlfile.Into(&d.Path, r.path),
		"name":      yamlfile.Into(&d.Name, readMountName),
		"read_only": yamlfile.Into(&d.ReadOnly, yamlfile.Value.Bool),
	})
	if err == nil && d.Path == "" {
		err = v.Errorf("the directory has no path")
	}
	return d, err
}
