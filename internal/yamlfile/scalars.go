package yamlfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
)

// Text returns a single value as it was written, even if it looks like a number.
func (v Value) Text() (string, error) { return v.node.text, v.expect(scalar) }

// Script returns a shell script, whose lines end as a Unix shell needs them to.
func (v Value) Script() (string, error) {
	text, err := v.Text()
	if strings.ContainsRune(text, 0) {
		return "", hint.Wrap(v.Errorf("a script cannot hold a NUL character"), "write the script in single quotes, or as a block after |")
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

// invisible matches what an escape such as \n, \t or \P leaves in a path.
var invisible = regexp.MustCompile(`[\p{Cc}\x{2028}\x{2029}]`)

// Path returns a file name, which is not empty and has no control characters.
func (v Value) Path() (string, error) {
	text, err := v.Text()
	switch {
	case err != nil:
		return "", err
	case text == "":
		return "", v.Errorf("the path is empty")
	case invisible.MatchString(text):
		return "", hint.Wrap(v.Errorf("the path %q holds a control character", text), backslashHint)
	case strings.IndexAny(text, "“”‘’„") == 0:
		return "", hint.Wrap(v.Errorf("the path %s begins with a typographic quote", text), "use straight quotes")
	}
	return text, nil
}

// Bool reads true or false, or the yes, no, on and off of YAML 1.1.
func (v Value) Bool() (bool, error) {
	text, err := v.Text()
	if err != nil {
		return false, err
	}
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, v.Errorf("%q is neither true nor false", text)
}

// Between returns a reader of decimal whole numbers from least to most.
func Between(least, most int) func(Value) (int, error) {
	return func(v Value) (int, error) {
		text, err := v.Text()
		if err != nil {
			return 0, err
		}
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, v.Errorf("%q is not a whole number from %d to %d", text, least, most)
		}
		return n, nil
	}
}

// Size returns a reader of sizes, such as 4GB, from least to most bytes. A
// bare number counts in unit.
func Size(unit, least, most int64) func(Value) (int64, error) {
	return func(v Value) (int64, error) {
		text, err := v.Text()
		if err != nil {
			return 0, err
		}
		n, err := bytesize.Parse(text, unit)
		if err != nil {
			return 0, v.Errorf("%w", err)
		}
		if n < least || n > most {
			err := v.Errorf("%s is not between %s and %s", bytesize.Format(n), bytesize.Format(least), bytesize.Format(most))
			return 0, hint.Wrap(err, "give the size with its unit, such as 4GB")
		}
		return n, nil
	}
}

// OneOf returns a reader that accepts only the choices.
func OneOf[T ~string](choices ...T) func(Value) (T, error) {
	return func(v Value) (T, error) {
		text, err := v.Text()
		if err != nil || slices.Contains(choices, T(text)) {
			return T(text), err
		}
		var known []string
		for _, choice := range choices {
			known = append(known, string(choice))
		}
		return "", suggesting(v.Errorf("%q is not supported", text), text, known)
	}
}

// Matching returns a reader of text that the pattern matches in full. An error
// says that the value is not what.
func Matching(pattern, what string) func(Value) (string, error) {
	whole := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(v Value) (string, error) {
		text, err := v.Text()
		if err == nil && !whole.MatchString(text) {
			return "", v.Errorf("%q is not %s", text, what)
		}
		return text, err
	}
}
