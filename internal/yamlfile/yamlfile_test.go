package yamlfile

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hatchery/hatchery/internal/hint"
)

type sample struct {
	Name, Path, Script string
	On                 bool
	Ports              []int
	Size               int64
}

func readSample(text string) (s sample, err error) {
	root, err := Parse("f.yaml", []byte(text))
	if err != nil {
		return s, err
	}
	err = root.Decode(Keys{
		"name":   Into(&s.Name, Value.Text),
		"path":   Into(&s.Path, Value.Path),
		"script": Into(&s.Script, Value.Script),
		"on":     Into(&s.On, Value.Bool),
		"ports":  Into(&s.Ports, ListOf(Between(1, 9999))),
		"size":   Into(&s.Size, Size(1, 1, 1<<40)),
		"spare":  func(Value) error { return nil },
	})
	return s, err
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	const clean = "name: Zoë 日本 😀\npath: C:\\Users\\me\nports: [1, 2]\nscript: |\n  one\n  two\n"
	want := sample{Name: "Zoë 日本 😀", Path: `C:\Users\me`, Ports: []int{1, 2}, Script: "one\ntwo\n"}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for form, text := range map[string]string{
		"clean": clean, "CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16LE": little, "UTF-16BE": big,
		"no last line end": strings.TrimSuffix(clean, "\n"), "empty lines": "\n" + clean + "\n\n",
		"markers": "%YAML 1.2\n---\n" + clean + "...\n", "comments": "# a\n---\n" + clean + "# b\n",
	} {
		if got, err := readSample(text); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %+v, %v", form, got, err)
		}
	}
}

func TestValues(t *testing.T) {
	for text, want := range map[string]sample{
		"":                                   {},
		"name:\nports:":                      {},
		"name: 0644":                         {Name: "0644"},
		"name: 1.10":                         {Name: "1.10"},
		"name: !!str true":                   {Name: "true"},
		"name: 'null'":                       {Name: "null"},
		"on: Yes":                            {On: true},
		"ports: ['010']":                     {Ports: []int{10}},
		"size: 4GB":                          {Size: 4 << 30},
		`path: "C:\\Zo\xEB\\\u65e5"`:         {Path: `C:\Zoë\日`},
		`path: '\\nas\backup'`:               {Path: `\\nas\backup`},
		`script: "a\r\nb\"\\d"`:              {Script: "a\nb\"\\d"},
		`script: echo "C:\Users"`:            {Script: `echo "C:\Users"`},
		"spare: &a x\nname: *a":              {Name: "x"},
		"name: b\n<<: [{name: a, on: true}]": {Name: "b", On: true},
		`{"name": "x", "ports": [1]}`:        {Name: "x", Ports: []int{1}},
	} {
		if got, err := readSample(text); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func aliasBomb() string {
	text := "spare:\n- &a0 [x, x]\n"
	for i := range 60 {
		text += fmt.Sprintf("- &a%d [*a%d, *a%d]\n", i+1, i, i)
	}
	return text
}

var mistakes = []struct{ text, message, hint string }{
	{"name: x\nprots: [1]", "f.yaml:2: prots: unknown key", `did you mean "ports"?`},
	{"colour:", "f.yaml:1: colour: unknown key", "name, on, path"},
	{"ports:\n  - 1\n  - x", `f.yaml:3: ports[1]: "x" is not a whole number`, ""},
	{"ports:\n  -\n  - 1", "f.yaml:2: ports[0]: expected a single value, found nothing", ""},
	{"ports: 1", "f.yaml:1: ports: expected a list", "[one, two]"},
	{"name: {a: b}", "f.yaml:1: name: expected a single value", "quotes"},
	{"- a", "f.yaml: expected keys with values, found a list", ""},
	{"on: maybe", "neither true nor false", ""},
	{"size: 4,5G", `f.yaml:1: size: "4,5G" is not a size`, ""},
	{"size: 2T", "2.0 TiB is not between", "unit"},
	{"name: a\nname: b", "f.yaml:2: ", ""},
	{"name: a\n---\nname: b", "f.yaml:3: a second document", "---"},
	{"ports:\n\t- 1", "f.yaml:2: ", "spaces"},
	{"name: x\npath: \"C:\\Users\\bob\"", `f.yaml:2: "C:\Users\bob" has a lone backslash`, "single quotes"},
	{`{name: "é\\é", path: "D:\Users\bob"}`, "lone backslash", "single quotes"},
	{`path: "C:\new"`, "lone backslash", "single quotes"},
	{`path: "C:\x64"`, "lone backslash", "single quotes"},
	{`path: "..\Users\bobby"`, "lone backslash", "single quotes"},
	{`path: "C:\data"`, "f.yaml:1: ", "single quotes"},
	{`path: "C:\"`, "f.yaml:1: ", "single quotes"},
	{`path: "src\tools"`, "control character", "single quotes"},
	{`path: "my\Projects"`, "control character", "single quotes"},
	{"path: “x”", "typographic quote", "straight"},
	{"\nname: Zo\xeb", "f.yaml:2: this is not UTF-8", "save"},
	{"n\x00a\x00", "not UTF-8", "save"},
	{"name: *.example.com", "refers to no anchor", "quotes"},
	{"spare: &a [*a]", "refers to no anchor", ""},
	{"name: !env X", `the tag "!env"`, "quotes"},
	{"on: yes\nname:\u00a0x", "f.yaml:2: a no-break space", "again"},
	{"spare:\n\u00a0\u00a0name: x", "f.yaml:2: a no-break space", "again"},
	{"```yaml\nname: x", "f.yaml:1: ", "Markdown"},
	{strings.Repeat("k", 300) + ": [1]", "a key is longer", ""},
	{"<<: x", "cannot merge", ""},
	{aliasBomb(), "aliases expand", ""},
	{"spare: " + strings.Repeat("[", 100), "nested more than 64", ""},
	{strings.Repeat("- ", 100) + "x", "nested more than 64", ""},
	{strings.Repeat("- x\n", maxTokens), "more than 30000", ""},
	{strings.Repeat("#", maxBytes+1), "larger than 1 MiB", ""},
}

func TestMistakes(t *testing.T) {
	for _, m := range mistakes {
		_, err := readSample(m.text)
		if err == nil || !strings.Contains(err.Error(), m.message) || !strings.Contains(hint.Of(err), m.hint) {
			t.Errorf("%.60q: got %v (hint %q); want %q (hint %q)", m.text, err, hint.Of(err), m.message, m.hint)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, m := range mistakes {
		f.Add(m.text[:min(len(m.text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := readSample(text); err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
