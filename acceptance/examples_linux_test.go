package acceptance

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/internal/faulttest"
	"github.com/hatchery/hatchery/internal/manual"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/recipes"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func TestTheManualsConfigsAndRecipes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "vendor.asc", string(debtest.NewArchive(t.Cleanup).Key.Public()))
	config := func(text string) error {
		write(t, dir, "hatchery.yaml", text)
		host, err := sandbox.Open(sandbox.Options{Dir: dir, Home: t.TempDir()})
		if err != nil {
			return err
		}
		return host.Trust()
	}
	recipe := func(text string) error {
		write(t, dir, "recipe.yaml", text)
		_, err := recipes.Load(filepath.Join(dir, "recipe.yaml"), recipes.Options{})
		return err
	}
	for _, page := range manual.Pages(t) {
		for _, example := range page.Examples {
			var err error
			switch text := example.Text; strings.Split(text, ":")[0] {
			case "contexts":
				err = config(text)
			case "release":
				err = config(text + "contexts: {a: {directory: .}}")
			case "sandbox":
				err = config("contexts:\n a:\n  directory: .\n  " + strings.ReplaceAll(text, "\n", "\n  "))
			case "steps": // of a workflow
			case "name", "extends":
				err = recipe(text)
			default:
				if example.Language == "yaml" {
					err = recipe("extends: base\n" + text)
				}
			}
			if err != nil {
				t.Errorf("%s, under %q: %v", page.Name, example.Heading, err)
			}
		}
	}
}

const myProject = "contexts: {myproject: {directory: ., sandbox: {computer_use: $GUI, network: {mode: none}}}}"

// walks are the shell examples that can run without a person, an account or Windows.
var walks = []struct {
	page     string
	headings []string
	// before and after are scripts around the examples, and omit matches lines of them.
	before, omit, after string
	soak                bool
}{
	{
		page: "runtime", headings: []string{"Working in a sandbox"},
		before: `echo '{"scripts": {"test": "touch tested"}}' >package.json; echo update-notifier=false >.npmrc`,
		after:  `test -e tested; runtime ls | grep stopped`,
	},
	{
		page: "network", headings: []string{"Ports", "ssh"},
		before: `GUI=false; echo "` + myProject + `" >hatchery.yaml; runtime trust; runtime boot
			export HOME=$PWD; mkdir .ssh; echo noted >notes.txt; scp() { command scp -F .ssh/config "$1" "$2"copy; }`,
		omit:  ` -N `, // it runs until it is interrupted
		after: `grep noted copy`,
	},
	{
		page: "images", headings: []string{"Packing a directory or an archive"},
		before: `mkdir tree; echo x >tree/file; tar -C tree -c . | zstd -o rootfs.tar.zst`, omit: `^docker`,
		after: `imgbuild inspect tree.vhdx | grep data; imgbuild inspect app.vhdx`,
	},
	{
		page: "archive", headings: []string{"Packages: mirrors, locks and the cache"},
		before: `echo "$RECIPE" >tools.yaml`,
		after:  `imgbuild inspect --json dist/tools.vhdx | grep sqlite3; test -s dist/base.vhdx`,
	},
	{
		page: "desktop", headings: []string{"The desktop and the MCP server"}, soak: true,
		before: `GUI=true; echo "` + myProject + `" >hatchery.yaml; runtime trust`,
		after:  `test -s screen.png`,
	},
	{
		page: "releases", headings: []string{"Publishing", "Checking a release"}, soak: true,
		before: `export COSIGN_PASSWORD=secret; ln -s keys/cosign.pub; cosign() { cosign3 "$@"; }`,
		after:  `cmp base.vhdx ../dist/base.vhdx`,
	},
}

func TestTheManualsCommands(t *testing.T) {
	images := testenv.Images(t, "base.vhdx")
	path := filepath.Dir(testenv.Binary(t, "imgbuild")) + ":" + filepath.Dir(testenv.Binary(t, "runtime")) + ":" + os.Getenv("PATH")
	env := []string{
		"PATH=" + path, "HATCHERY_IMAGES=" + images, "HATCHERY_HOME=" + t.TempDir(), "XDG_CONFIG_HOME=" + t.TempDir(),
		"RECIPE=" + manual.Read(t, "docs/recipes.md").Examples[0].Text,
	}
	for _, walk := range walks {
		t.Run(walk.page, func(t *testing.T) {
			if walk.soak {
				faulttest.SoakOnly(t)
			}
			var lines []string
			for _, example := range manual.Read(t, "docs/"+walk.page+".md").Examples {
				if example.Language == "sh" && slices.Contains(walk.headings, example.Heading) {
					lines = slices.AppendSeq(lines, strings.Lines(example.Text))
				}
			}
			lines = slices.DeleteFunc(lines, regexp.MustCompile(cmp.Or(walk.omit, "^$")).MatchString)
			dir := t.TempDir()
			t.Cleanup(func() {
				stop := exec.CommandContext(context.Background(), testenv.Binary(t, "runtime"), "stop", "--force")
				stop.Dir, stop.Env = dir, env
				_ = stop.Run() // there may be no context
			})
			output(t, shell(t, dir, walk.before+"\nset -x\n"+strings.Join(lines, "")+walk.after, env...))
		})
	}
}
