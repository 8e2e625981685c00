package layout

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Checksums maps the names of files to their SHA-256, in hex.
type Checksums map[string]string

// Marshal returns the list as sha256sum prints it, sorted by name.
func (c Checksums) Marshal() []byte {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(c)) {
		text = fmt.Appendf(text, "%s  %s\n", c[name], name)
	}
	return text
}

var sumLine = regexp.MustCompile(`^([0-9a-f]{64})  (.+)\n$`)

// ParseChecksums reads what [Checksums.Marshal] wrote.
func ParseChecksums(text []byte) (Checksums, error) {
	sums := Checksums{}
	for line := range strings.Lines(string(text)) {
		m := sumLine.FindStringSubmatch(line)
		if m == nil {
			return nil, fmt.Errorf("line %d is not a digest and a name", len(sums)+1)
		}
		if err := CheckName(m[2]); err != nil {
			return nil, err
		}
		if _, twice := sums[m[2]]; twice {
			return nil, fmt.Errorf("%s is listed twice", m[2])
		}
		sums[m[2]] = m[1]
	}
	return sums, nil
}
