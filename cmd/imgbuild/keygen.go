package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/release/publish"
)

func init() {
	var out string
	cmd := &cobra.Command{
		Use:   "keygen",
		Short: "Make a key pair for signing releases",
		Long: `Keygen writes cosign.key and cosign.pub, as "cosign generate-key-pair" does.
The private key is encrypted with COSIGN_PASSWORD, or with a password typed at
the terminal. An existing key is never replaced.`,
		Example: `  imgbuild keygen --out ~/hatchery-keys`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" {
				return cli.Usagef("--out needs a directory")
			}
			paths, err := publish.GenerateKey(out, newPassword(cmd))
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(paths, "\n"))
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "dist", "write the pair to `DIR`")
	root.AddCommand(cmd)
}
