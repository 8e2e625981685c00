package main

import (
	"image"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/gui"
)

func init() {
	var at, to image.Point
	addDesktopCommand(&cobra.Command{
		Use:     "move CTX X Y",
		Short:   "Move the pointer",
		Example: "  runtime desktop move myproject 640 360",
		Args:    pointArgs(&to),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		return desktop.Move(cmd.Context(), to)
	})

	var options gui.ClickOptions
	click := addDesktopCommand(&cobra.Command{
		Use:     "click CTX X Y",
		Short:   "Click at a point",
		Example: "  runtime desktop click myproject 640 360\n  runtime desktop click myproject 640 360 --button right\n  runtime desktop click myproject 640 360 --count 2",
		Args:    pointArgs(&at),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		return desktop.Click(cmd.Context(), at, options)
	})
	click.Flags().StringVar((*string)(&options.Button), "button", string(gui.Left), "click this `BUTTON`: left, middle or right")
	click.Flags().IntVar(&options.Count, "count", 1, "click `N` times: 2 is a double click")

	addDesktopCommand(&cobra.Command{
		Use:     "drag CTX X1 Y1 X2 Y2",
		Short:   "Hold the left button down from one point to another",
		Example: "  runtime desktop drag myproject 400 120 700 300",
		Args:    pointArgs(&at, &to),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		return desktop.Drag(cmd.Context(), at, to)
	})

	var up, down, left, right int
	scroll := addDesktopCommand(&cobra.Command{
		Use:     "scroll CTX X Y --up|--down|--left|--right N",
		Short:   "Turn the wheel over a point",
		Example: "  runtime desktop scroll myproject 640 360 --down 5",
		Args:    pointArgs(&at),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		return desktop.Scroll(cmd.Context(), at, right-left, down-up)
	})
	for name, steps := range map[string]*int{"up": &up, "down": &down, "left": &left, "right": &right} {
		scroll.Flags().IntVar(steps, name, 0, "scroll "+name+" by `N` steps")
	}
	scroll.MarkFlagsOneRequired("up", "down", "left", "right")
}
