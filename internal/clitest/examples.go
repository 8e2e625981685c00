package clitest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatchery/hatchery/internal/manual"
)

var shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)

// Examples checks that the program would accept every command line in the
// manual, and so in its own help, and has every command and flag that the prose names.
func Examples(t *testing.T, root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	inExample := regexp.MustCompile(`(?m)(?:^|\| )(?:\w+=\S* )*` + root.Name() + ` (.*)`)
	inProse := regexp.MustCompile("`" + root.Name() + " ([^`]*)`")
	checked := 0
	for _, page := range manual.Pages(t) {
		check := func(pattern *regexp.Regexp, text string, whole bool) {
			for _, match := range pattern.FindAllStringSubmatch(text, -1) {
				checked++
				if err := accepts(root, match[1], whole); err != nil {
					t.Errorf("%s: %s: %v", page.Name, match[0], err)
				}
			}
		}
		check(inProse, page.Prose, false)
		for _, example := range page.Examples {
			if example.Language == "sh" || example.Language == "powershell" {
				check(inExample, example.Text, true)
			}
		}
	}
	if checked < len(root.Commands()) {
		t.Errorf("found only %d command lines", checked)
	}
}

func accepts(root *cobra.Command, line string, whole bool) error {
	words := shellWord.FindAllString(line, -1)
	if end := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word[:1], "#|<>&") }); end >= 0 {
		words = words[:end]
	}
	cmd, words, err := root.Find(words)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	if !whole { // prose may name a flag without its value
		words = append(words, "")
	}
	if err := flags.ParseAll(words, func(*pflag.Flag, string) error { return nil }); err != nil {
		return err
	}
	if cmd.HasSubCommands() && strings.ContainsAny(flags.Arg(0), "abcdefghijklmnopqrstuvwxyz") && !strings.Contains(flags.Arg(0), "|") {
		return fmt.Errorf("there is no command %q", flags.Arg(0))
	}
	if !whole {
		return nil
	}
	if err := cmd.ParseFlags(words); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}
