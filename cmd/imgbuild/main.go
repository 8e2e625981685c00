// Imgbuild builds Hatchery's guest images without root, the same bytes every
// time, and publishes them with signed checksums.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
)

// root is the command that each other file adds its own to.
var root = &cobra.Command{
	Use:   "imgbuild",
	Short: "Build, inspect and publish Linux guest images",
	Example: `  imgbuild all
  imgbuild rootfs --gui
  imgbuild inspect dist/base.vhdx`,
}

func main() { os.Exit(cli.Run(root)) }
