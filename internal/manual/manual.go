// Package manual gives tests the README and the pages under docs.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

// A Page is one Markdown file.
type Page struct {
	// Name is its path in the checkout.
	Name string
	// Prose is its text without the examples.
	Prose    string
	Headings []string
	Examples []Example
}

// An Example is a fenced block of code, and the heading that it is under.
type Example struct{ Heading, Language, Text string }

var blockOrHeading = regexp.MustCompile("(?m)^( *)```(\\w*)\n((?s:.*?))^ *```$|^#+ (.*)$")

// Pages returns the whole manual.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	names, _ := fs.Glob(os.DirFS(testenv.Root(t)), "docs/*.md") // The pattern is well formed.
	for _, name := range append(names, "README.md") {
		pages = append(pages, Read(t, name))
	}
	return pages
}

// Read returns one page.
func Read(t testing.TB, name string) Page {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	page := Page{Name: name, Prose: blockOrHeading.ReplaceAllString(text, "")}
	for _, match := range blockOrHeading.FindAllStringSubmatch(text, -1) {
		if indent, language, heading := match[1], match[2], match[4]; heading != "" {
			page.Headings = append(page.Headings, heading)
		} else {
			code := strings.ReplaceAll("\n"+match[3], "\n"+indent, "\n")[1:]
			page.Examples = append(page.Examples, Example{page.Headings[len(page.Headings)-1], language, code})
		}
	}
	return page
}
