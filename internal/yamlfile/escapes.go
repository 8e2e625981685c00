package yamlfile

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/hatchery/hatchery/internal/hint"
)

const backslashHint = `in double quotes a backslash begins an escape; write a Windows path in single quotes, as 'C:\Users\me'`

var (
	// escape matches the escapes of YAML 1.2, section 5.7.
	escape = regexp.MustCompile(`\\(?:[0abtnvfre "/\\N_LP\t]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|$)`)
	// quoted matches a double-quoted value, as far as its first line goes.
	quoted = regexp.MustCompile(`^"(?:[^"\\]|\\.?)*`)
	// quotedDrive matches the start of "C:\new", whose escape is valid but never meant.
	quotedDrive = regexp.MustCompile(`^"[A-Za-z]:\\[^\\]`)
)

// checkEscapes finds Windows paths in double quotes. The scanner takes any
// eight characters after \U for a number, so "C:\Users\bob" would pass it.
func checkEscapes(file Position, tokens token.Tokens, lines []string) error {
	var (
		number int
		line   []rune
	)
	for _, t := range tokens {
		if t.Type != token.DoubleQuoteType || t.Position.Line < 1 || t.Position.Line > len(lines) {
			continue
		}
		if number != t.Position.Line {
			number, line = t.Position.Line, []rune(lines[t.Position.Line-1])
		}
		start := min(max(t.Position.Column-1, 0), len(line))
		// No escape is more than ten characters for each byte that it yields.
		source := quoted.FindString(string(line[start:min(len(line), start+1+10*len(t.Value))]))
		if quotedDrive.MatchString(source) || strings.Contains(escape.ReplaceAllString(source, ""), `\`) {
			return hint.Wrap(file.onLine(number).Errorf(`%.60s" has a lone backslash in double quotes`, source), backslashHint)
		}
	}
	return nil
}
