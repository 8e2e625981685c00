package main

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/rootfs"
)

func init() {
	var options rootfs.PackOptions
	var size string
	cmd := &cobra.Command{
		Use:   "pack DIR|TAR --out FILE",
		Short: "Write a directory or a tar archive as a VHDX",
		Long: `Pack writes a tree, as it is, into an ext4 filesystem in a dynamic VHDX. An
archive may be compressed with gzip, xz, zstd or bzip2, and "-" reads one from
standard input. With SOURCE_DATE_EPOCH set, no file is dated later than that.`,
		Example: `  imgbuild pack ./tree --out tree.vhdx --size 2G --label data
  docker export mycontainer | imgbuild pack - --out app.vhdx`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Source = args[0]; options.Out == "" {
				return cli.Usagef("--out needs the name of the image")
			}
			if options.Size, err = bytesize.Parse(size, bytesize.GiB); err != nil || options.Size == 0 {
				return cli.Usagef("cannot use --size: %q is not a size such as 512M or 6G", size)
			}
			if text := os.Getenv("SOURCE_DATE_EPOCH"); text != "" {
				seconds, err := strconv.ParseUint(text, 10, 32)
				if err != nil {
					return cli.Usagef("cannot use SOURCE_DATE_EPOCH: %q is not a number of seconds since 1970", text)
				}
				options.Epoch = time.Unix(int64(seconds), 0)
			}
			if err := rootfs.Pack(cmd.Context(), options); err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), options.Out)
			return err
		},
	}
	cmd.Flags().StringVar(&options.Out, "out", "", "write the image to `FILE`")
	cmd.Flags().StringVar(&size, "size", "6G", "make the disk this `SIZE`")
	cmd.Flags().StringVar(&options.Label, "label", "clauderoot", "give the filesystem this `LABEL`, of at most 16 bytes")
	root.AddCommand(cmd)
}
