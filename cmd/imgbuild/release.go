package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/release/publish"
)

func init() {
	var options publish.Options
	cmd := &cobra.Command{
		Use:   "release --in DIR --out DIR --key FILE --version V",
		Short: "Write built images as a signed release",
		Long: `Release writes flat files for a GitHub release or any static server: each image
compressed, the initrd, the kernel, the locks, their SBOMs, a manifest, and
SHA256SUMS with its signature. The key's password is COSIGN_PASSWORD. The same
inputs give the same bytes.`,
		Example: `  imgbuild release --in dist --out site --key cosign.key --version v1.2.0
  imgbuild release --out site --key env://COSIGN_KEY --version v1.2.0 --attach notes.txt`,
		Args: cobra.NoArgs,
	}
	loadSigner := addSignerFlag(cmd)
	cmd.Flags().StringVar(&options.In, "in", "dist", "publish what was built in `DIR`")
	cmd.Flags().StringVar(&options.Out, "out", "dist", "write the release to `DIR`")
	cmd.Flags().StringVar(&options.Version, "version", "", "call the release `V`, such as v1.2.0")
	cmd.Flags().StringArrayVar(&options.Attach, "attach", nil, "also publish and sign `FILE`; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.In == "" || options.Out == "" || options.Version == "" {
			return cli.Usagef("--in, --out and --version each need a value")
		}
		if options.Signer, err = loadSigner(); err != nil {
			return err
		}
		paths, err := publish.Write(cmd.Context(), options)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(paths, "\n"))
		return err
	}
	root.AddCommand(cmd)
}
