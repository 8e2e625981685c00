package share

import (
	"os"
	"path/filepath"
)

// realPath returns the absolute path, without links, of an existing file.
func realPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		// filepath.Abs would cancel "link/.." before the link is followed.
		wd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = wd + "/" + path
	}
	return filepath.EvalSymlinks(path)
}
