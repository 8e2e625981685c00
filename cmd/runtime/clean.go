package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

func init() {
	root.AddCommand(reporting(&cobra.Command{
		Use:   "clean",
		Short: "Remove what killed processes left, and imported images that are out of date",
		Long: `Remove the VMs and files that killed processes left, and the store's copies of
local images that have since changed or gone. Running guests and volumes are
never touched.`,
		Example: "  runtime clean",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, err := openHost()
			if err != nil {
				return err
			}
			removed, err := host.Clean(cmd.Context())
			return errors.Join(err, report(cmd, append([]string{}, removed...), func(w io.Writer) {
				for _, thing := range removed {
					fmt.Fprintln(w, "removed", thing)
				}
			}))
		},
	}))
}
