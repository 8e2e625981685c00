package clitest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatchery/hatchery/internal/testenv"
)

// Reference checks that the manual's page for a program is what its commands'
// help says, and that each has an example. With UPDATE set, it writes the page.
func Reference(t *testing.T, root *cobra.Command) {
	var page strings.Builder
	fmt.Fprintf(&page, "# `%s` reference\n\n<!-- Generated from the program's help by \"make docs\". -->\n", root.Name())
	describe(t, &page, root)
	path := filepath.Join(testenv.Root(t), "docs", root.Name()+"-reference.md")
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if text, err := os.ReadFile(path); strings.ReplaceAll(string(text), "\r\n", "\n") != page.String() {
		t.Errorf("%s is out of date (%v): run \"make docs\"", path, err)
	}
}

func describe(t *testing.T, page *strings.Builder, cmd *cobra.Command) {
	if !strings.Contains(cmd.Example, cmd.Root().Name()+" ") {
		t.Errorf("%q has no example", cmd.CommandPath())
	}
	if cmd.HasParent() {
		fmt.Fprintf(page, "\n## `%s`\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
	}
	fmt.Fprintf(page, "\n%s\n\n```sh\n%s\n```\n", cmp.Or(cmd.Long, cmd.Short+"."), strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
	if cmd.HasAvailableLocalFlags() {
		page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprint(page, "| "+strings.ReplaceAll("`"+name+"`", "|", `\|`)+" | "+strings.ReplaceAll(usage, "|", `\|`)+" |\n")
	})
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			describe(t, page, sub)
		}
	}
}
