package share

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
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

// isKernelInterface reports whether dir is /dev or part of /proc or /sys, whose
// "regular files" include the memory of our own process.
func isKernelInterface(dir string) bool {
	var s unix.Statfs_t
	return sameFile(dir, "/dev") || unix.Statfs(dir, &s) == nil && (s.Type == unix.PROC_SUPER_MAGIC || s.Type == unix.SYSFS_MAGIC)
}
