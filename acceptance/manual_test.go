package acceptance

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/manual"
	"github.com/hatchery/hatchery/internal/testenv"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestTheManualsLinks(t *testing.T) {
	for _, page := range manual.Pages(t) {
		for _, match := range link.FindAllStringSubmatch(page.Prose, -1) {
			target, anchor := page.Name, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page.Name), match[1])
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(t), target)); err != nil {
				t.Errorf("%s links to %s, which is not there", page.Name, target)
			} else if anchor != "" && !slices.ContainsFunc(manual.Read(t, target).Headings, func(heading string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s links to #%s, which %s lacks", page.Name, anchor, target)
			}
		}
	}
}
