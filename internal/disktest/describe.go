package disktest

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"testing"
	"time"

	"github.com/hatchery/hatchery/builder/tree"
)

// Describe returns a line for each path of a tree, with all that is known of it.
func Describe(t testing.TB, files *tree.Tree) (lines []string) {
	t.Helper()
	firstName := map[*tree.Node]string{}
	for path, n := range files.All() {
		if first, ok := firstName[n]; ok {
			lines = append(lines, fmt.Sprintf("%q = %q", path, first))
			continue
		}
		firstName[n] = path
		line := fmt.Sprintf("%q %v %d:%d", path, n.Mode, n.UID, n.GID)
		if !n.ModTime.IsZero() && !n.ModTime.Equal(time.Unix(0, 0)) {
			line += fmt.Sprintf(" @%d.%d", n.ModTime.Unix(), n.ModTime.Nanosecond())
		}
		switch {
		case n.Mode&fs.ModeSymlink != 0:
			line += fmt.Sprintf(" -> %q", n.Target)
		case n.Mode&fs.ModeDevice != 0:
			line += fmt.Sprintf(" %d,%d", n.Major, n.Minor)
		case n.Content.Size() > 0:
			line += " " + describeContent(t, n.Content)
		}
		if len(n.Xattrs) > 0 {
			line += fmt.Sprintf(" %q", n.Xattrs)
		}
		lines = append(lines, line)
	}
	return lines
}

func describeContent(t testing.TB, c tree.Content) string {
	t.Helper()
	if c.Size() <= 16 {
		data, err := c.ReadAll()
		Must(t, err)
		return fmt.Sprintf("%q", data)
	}
	r, err := c.Open()
	Must(t, err)
	defer r.Close()
	sum := crc32.NewIEEE()
	n, err := io.Copy(sum, r)
	Must(t, err)
	return fmt.Sprintf("%d bytes %x", n, sum.Sum32())
}
