// Package yamlfile reads the YAML that people write by hand: recipes and
// configs. Every error names the file, the line and the key.
//
// [Parse] gives a [Value]. A caller describes what it expects with [Keys] and
// functions that turn a Value into a Go value, such as [Value.Text].
package yamlfile

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hatchery/hatchery/internal/hint"
)

// pastedSpace matches a no-break space in the indentation or after the first
// key of a line, where it would silently become part of the key.
var pastedSpace = regexp.MustCompile(`^ *\x{a0}[ \x{a0}]*(?:-|[\w-]+:)|^[ -]*(?:\w+:|-)\x{a0}`)

// ReadFile returns the bytes of a file for [Parse]. It stops just past the
// size that Parse accepts.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// Text returns a file's content without a byte order mark, as UTF-8 if the
// mark said UTF-16, and with Unix line ends.
func Text(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

// Parse reads the one YAML document in data. The name appears in errors.
func Parse(name string, data []byte) (Value, error) {
	file := Position{File: name}
	if len(data) > maxBytes {
		return Value{}, file.Errorf("the file is larger than %d MiB", maxBytes>>20)
	}
	text, err := Text(data)
	if err != nil {
		return Value{}, file.Errorf("%w", err)
	}
	// Whether an editor ends the last line must not change a block of text there.
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return Value{}, hint.Wrap(file.onLine(i+1).Errorf("this is not UTF-8 text"), "save the file as UTF-8")
		}
		if pastedSpace.MatchString(line) {
			return Value{}, hint.Wrap(file.onLine(i+1).Errorf("a no-break space stands where YAML needs a plain one"),
				"type the line's spaces again; text from a web page often has these")
		}
	}
	tokens := lexer.Tokenize(strings.Join(lines, "\n") + "\n")
	if err := errors.Join(checkTokens(file, tokens), checkEscapes(file, tokens, lines)); err != nil {
		return Value{}, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if err != nil {
		return Value{}, syntaxError(file, err, lines)
	}
	body, err := onlyDocument(file, parsed)
	if err != nil {
		return Value{}, err
	}
	root, err := (&converter{file: file, anchors: map[string]*node{}}).convert(body)
	return Value{file, root}, err
}

func onlyDocument(file Position, parsed *ast.File) (ast.Node, error) {
	var body ast.Node
	for _, document := range parsed.Docs {
		switch {
		case document.Body == nil || document.Body.Type() == ast.DirectiveType:
		case body != nil:
			return nil, hint.Wrap(file.onLine(lineOf(document.Body)).Errorf("a second document begins here"),
				"remove the --- line above it")
		default:
			body = document.Body
		}
	}
	return body, nil
}

func syntaxError(file Position, err error, lines []string) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return file.Errorf("%w", err)
	}
	at := file.onLine(min(max(syntax.GetToken().Position.Line, 1), len(lines)))
	err = at.Errorf("%s", syntax.GetMessage())
	switch line := lines[at.Line-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return hint.Wrap(err, "indent with spaces, not tabs")
	case strings.HasPrefix(line, "```"):
		return hint.Wrap(err, "remove the lines of backticks, which belong to Markdown")
	case strings.Contains(line, `\`) && strings.Contains(line, `"`):
		return hint.Wrap(err, backslashHint)
	}
	return hint.Wrap(err, "check the indentation there, and put a value that holds \": \" or brackets in single quotes")
}
