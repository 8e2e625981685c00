package main

import "github.com/spf13/cobra"

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "trust",
		Short: "Accept the config as it now stands",
		Long: `Accept the config as it now stands.

A config that lies where a guest can write is used only once you have trusted
it, and again after each change. Read it first: it says what guests can reach.`,
		Example: "  runtime trust\n  runtime --config team.yaml trust",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, err := openHost()
			if err != nil {
				return err
			}
			if err := host.Trust(); err != nil {
				return err
			}
			notef(cmd, "accepted %s as it now stands", host.Options().Config)
			return nil
		},
	})
}
