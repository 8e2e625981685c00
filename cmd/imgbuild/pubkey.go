package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func init() {
	cmd := &cobra.Command{
		Use:     "pubkey --key FILE",
		Short:   "Print the public half of a signing key",
		Long:    `Pubkey prints the cosign.pub of a private key, whose password is COSIGN_PASSWORD.`,
		Example: `  imgbuild pubkey --key env://COSIGN_KEY > cosign.pub`,
		Args:    cobra.NoArgs,
	}
	loadSigner := addSignerFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		signer, err := loadSigner()
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), signer.Public())
		return err
	}
	root.AddCommand(cmd)
}
