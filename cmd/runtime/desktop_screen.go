package main

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/cli"
)

func init() {
	var options gui.ScreenshotOptions
	var out string
	var region []int
	screenshot := addDesktopCommand(&cobra.Command{
		Use:     "screenshot [CTX] --out FILE",
		Short:   "Save the screen, or a region of it, as a PNG",
		Example: "  runtime desktop screenshot myproject --out screen.png\n  runtime desktop screenshot myproject --region 0,0,400,300 --scale 2 --out corner.png",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(*cobra.Command, []string) error {
			if region == nil {
				return nil
			}
			if len(region) != 4 || min(region[2], region[3]) <= 0 {
				return cli.Usagef("--region takes X,Y,WIDTH,HEIGHT, such as 0,0,400,300")
			}
			options.Region = image.Rect(0, 0, region[2], region[3]).Add(image.Pt(region[0], region[1]))
			return nil
		}),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		picture, err := desktop.Screenshot(cmd.Context(), options)
		switch {
		case err != nil:
			return err
		case out == "-":
			return png.Encode(cmd.OutOrStdout(), picture)
		}
		return atomicfile.Write(out, 0o644, func(f *os.File) error { return png.Encode(f, picture) })
	})
	screenshot.Flags().StringVarP(&out, "out", "o", "screenshot.png", "write this `FILE`, or - for standard output")
	screenshot.Flags().IntSliceVar(&region, "region", nil, "take only `X,Y,WIDTH,HEIGHT`")
	screenshot.Flags().Float64Var(&options.Scale, "scale", 1, "multiply the picture's size by this `FACTOR`")

	quiet, timeout := time.Second, 30*time.Second
	wait := addDesktopCommand(&cobra.Command{
		Use:     "wait [CTX]",
		Short:   "Wait until the screen is still",
		Example: "  runtime desktop wait myproject --quiet 2s --timeout 1m",
		Args:    cobra.MaximumNArgs(1),
	}, func(cmd *cobra.Command, desktop *gui.Desktop, _ []string) error {
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, fmt.Errorf("it was still changing after %v", timeout))
		defer cancel()
		return desktop.WaitStill(ctx, quiet)
	})
	wait.Flags().Var(cli.Duration{Value: &quiet}, "quiet", "how long nothing must change")
	wait.Flags().Var(cli.Duration{Value: &timeout}, "timeout", "fail after this long")
}
