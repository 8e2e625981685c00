package share

import (
	"os"
	"strings"

	"golang.org/x/sys/windows"
)

// realPath returns the absolute path of an existing file as its volume spells
// it. Unlike filepath.EvalSymlinks, this also sees through junctions, mapped
// drives and SUBST.
func realPath(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	buf := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(windows.Handle(f.Fd()), &buf[0], uint32(len(buf)), 0); err != nil {
		return "", &os.PathError{Op: "resolve", Path: path, Err: err}
	}
	final := windows.UTF16ToString(buf)
	if unc, ok := strings.CutPrefix(final, `\\?\UNC\`); ok {
		return `\\` + unc, nil
	}
	return strings.TrimPrefix(final, `\\?\`), nil
}

// isKernelInterface is false: what Windows has of those has no real path.
func isKernelInterface(string) bool { return false }
