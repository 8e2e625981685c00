package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/rootfs"
)

func init() {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show an image's format, label, sizes and packages",
		Example: `  imgbuild inspect dist/base.vhdx
  imgbuild inspect dist/base.vhdx --json | jq -r '.packages[].name'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			image, err := rootfs.Inspect(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return cli.PrintJSON(cmd, image)
			}
			for _, warning := range image.Warnings {
				cmd.PrintErrln("warning:", printable(warning))
			}
			return printInspection(cmd.OutOrStdout(), image)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	root.AddCommand(cmd)
}

func printInspection(out io.Writer, image *rootfs.Inspection) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Format:\t%s VHDX, in blocks of %s\n", image.Type, bytesize.Format(image.BlockSize))
	fmt.Fprintf(w, "Virtual size:\t%s\n", bytesize.Format(image.VirtualSize))
	fmt.Fprintf(w, "File size:\t%s\n", bytesize.Format(image.FileSize))
	fmt.Fprintf(w, "Filesystem:\t%s\n", image.Filesystem)
	fmt.Fprintf(w, "Label:\t%s\n", printable(image.Label))
	fmt.Fprintf(w, "UUID:\t%s\n", image.UUID)
	fmt.Fprintf(w, "Space:\t%s used, %s free\n", bytesize.Format(image.Used), bytesize.Format(image.Free))
	fmt.Fprintf(w, "Inodes:\t%d used, %d free\n", image.UsedInodes, image.FreeInodes)
	fmt.Fprintf(w, "Packages:\t%d\n", len(image.Packages))
	if len(image.Packages) > 0 {
		fmt.Fprint(w, "\nPACKAGE\tVERSION\tARCHITECTURE\tSIZE\n")
	}
	for _, p := range image.Packages {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", printable(p.Name), printable(p.Version), printable(p.Architecture), bytesize.Format(p.Size))
	}
	return w.Flush()
}

// printable keeps text from an image from acting on the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		return strconv.Quote(text)
	}
	return text
}
