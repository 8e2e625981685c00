package yamlfile

import "fmt"

// A Position is where a value is written.
type Position struct {
	File string
	Line int
	// Key is the path to the value, such as "files[2].mode".
	Key string
}

// String returns the position in the form "file:line: key".
func (p Position) String() string {
	text := p.File
	if p.Line > 0 {
		text += fmt.Sprintf(":%d", p.Line)
	}
	if p.Key != "" {
		text += ": " + p.Key
	}
	return text
}

// Errorf returns an error that begins with the position.
func (p Position) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

func (p Position) onLine(line int) Position {
	p.Line = line
	return p
}
