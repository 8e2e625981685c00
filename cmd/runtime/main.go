// Runtime boots a Linux VM for each project, which sees that project and
// nothing else of the host, and runs commands in it.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// root is the command that each other file adds its own to.
var root = &cobra.Command{
	Use:   "runtime",
	Short: "Run each project in a Linux VM of its own",
	Long: `Run each project in a Linux VM of its own.

A context is a project directory and its sandbox. Contexts come from --config,
else hatchery.yaml in the current directory, else your own config. Without any,
the current directory is the context "default". Where CTX is left out, it is the
context that holds the current directory, or the only one.`,
	Example: `  runtime boot -- python3 -c 'print(6*7)'
  runtime boot myproject
  runtime shell myproject`,
}

// hostOptions are set by the flags that all commands take.
var hostOptions sandbox.Options

func init() {
	flags := root.PersistentFlags()
	flags.StringVar(&hostOptions.Config, "config", "", "read the contexts from this `FILE`")
	flags.StringVar(&hostOptions.Images, "images", "", "boot the output of imgbuild in this `DIR`, not a release (also HATCHERY_IMAGES)")
}

func main() {
	if stand, ok := asLauncher(); ok {
		os.Exit(cli.Run(stand))
	}
	os.Exit(cli.Run(root))
}
