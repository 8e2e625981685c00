package apt

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/hatchery/hatchery/internal/bytesize"
)

// maxField bounds a line, and a field with its continuation lines.
const maxField = 16 << 20

// scanParagraphs reads the format of deb822(5). For each paragraph it calls
// visit with the values of the named fields, in that order: empty if absent,
// and with continuation lines joined by newlines. The values are valid only
// during the call, so that an index of any length is read without allocating.
func scanParagraphs(r io.Reader, names []string, visit func(values [][]byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 0, 64<<10), maxField)
	values := make([][]byte, len(names))
	field, open := -1, false
	finish := func() error {
		if !open {
			return nil
		}
		err := visit(values)
		for i := range values {
			values[i] = values[i][:0]
		}
		field, open = -1, false
		return err
	}
	for number := 1; lines.Scan(); number++ {
		line := lines.Bytes()
		switch {
		case len(bytes.TrimSpace(line)) == 0:
			if err := finish(); err != nil {
				return err
			}
		case line[0] == '#':
		case line[0] == ' ' || line[0] == '\t':
			if field < 0 {
				continue
			}
			if values[field] = append(append(values[field], '\n'), bytes.TrimSpace(line)...); len(values[field]) > maxField {
				return fmt.Errorf("line %d: the field %s is longer than %s", number, names[field], bytesize.Format(maxField))
			}
		default:
			name, value, ok := bytes.Cut(line, []byte(":"))
			if !ok {
				if lines.Err() != nil { // the line was cut short
					return lines.Err()
				}
				return fmt.Errorf("line %d is not a field: %.40q", number, line)
			}
			open = true
			field = slices.IndexFunc(names, func(wanted string) bool {
				return len(wanted) == len(name) && bytes.EqualFold([]byte(wanted), name)
			})
			if field >= 0 {
				values[field] = append(values[field][:0], bytes.TrimSpace(value)...)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return finish()
}
