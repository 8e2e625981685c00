package main

import (
	"errors"
	"image"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// desktopGroup is the command that the other desktop files add theirs to.
var desktopGroup = &cobra.Command{
	Use:   "desktop",
	Short: "See and drive the desktop of a guest with computer_use",
	Long: `See and drive the desktop of a guest with computer_use.

Coordinates are pixels, from the top left corner of the screen. To open a
program, run it with "runtime exec".`,
	Example: `  runtime desktop screenshot myproject --out screen.png
  runtime desktop click myproject 640 360
  runtime desktop view myproject`,
}

func init() { root.AddCommand(desktopGroup) }

// addDesktopCommand has cmd call use on the desktop that its first argument names.
func addDesktopCommand(cmd *cobra.Command, use func(cmd *cobra.Command, desktop *gui.Desktop, rest []string) error) *cobra.Command {
	cmd.ValidArgsFunction = completeContext
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withGuest(cmd, args, func(guest *sandbox.Guest) error {
			desktop, err := guest.Desktop()
			if err != nil {
				return err
			}
			return errors.Join(use(cmd, desktop, args[min(1, len(args)):]), desktop.Close())
		})
	}
	desktopGroup.AddCommand(cmd)
	return cmd
}

// pointArgs takes a context's name and then a pair of coordinates for each point.
func pointArgs(points ...*image.Point) cobra.PositionalArgs {
	return cobra.MatchAll(cobra.ExactArgs(1+2*len(points)), func(_ *cobra.Command, args []string) error {
		for i, point := range points {
			x, xErr := strconv.Atoi(args[1+2*i])
			y, yErr := strconv.Atoi(args[2+2*i])
			if xErr != nil || yErr != nil {
				return cli.Usagef("%q and %q are not coordinates, such as 640 360", args[1+2*i], args[2+2*i])
			}
			*point = image.Pt(x, y)
		}
		return nil
	})
}
