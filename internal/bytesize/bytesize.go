// Package bytesize reads and prints sizes the way that disk and memory tools
// do: 6G, 6GB and 6GiB are all six times 2^30 bytes.
package bytesize

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// The units of a size.
const (
	KiB int64 = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

var syntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([KMGT])(?:I?B)?)?$`)

// Parse returns the number of bytes in text. A bare number counts in unit.
func Parse(text string, unit int64) (int64, error) {
	m := syntax.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if m == nil {
		return 0, fmt.Errorf("%q is not a size such as 512M or 6G", text)
	}
	if m[2] != "" {
		unit = KiB << (10 * strings.Index("KMGT", m[2]))
	}
	n, err := strconv.ParseFloat(m[1], 64)
	if n *= float64(unit); err != nil || n >= math.MaxInt64 {
		return 0, fmt.Errorf("the size %q is too large", text)
	}
	return int64(n), nil
}

// Format prints n bytes for people, such as "1.5 GiB".
func Format(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
