package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var options sandbox.DoctorOptions
	cmd := reporting(&cobra.Command{
		Use:     "doctor",
		Short:   "Say what this host lacks, and the exact fix",
		Long:    "Say what this host lacks, and the exact fix. It runs no fix. The status is 1 if a check failed.",
		Example: "  runtime doctor\n  runtime doctor --boot",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, err := openHost()
			if err != nil {
				return err
			}
			checks := host.Doctor(cmd.Context(), options)
			err = report(cmd, checks, func(w io.Writer) {
				for _, check := range checks {
					fmt.Fprintf(w, "%s\t%s\t%s\n", check.Status, check.Name, strings.ReplaceAll(check.Detail, "\n", "\n\t\t"))
					if check.Fix != "" {
						fmt.Fprintf(w, "\t\tfix: %s\n", check.Fix)
					}
				}
			})
			if slices.ContainsFunc(checks, func(c sandbox.Check) bool { return c.Status == sandbox.Failed }) {
				return &cli.ExitError{Status: cli.StatusFailure, Err: err}
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&options.Boot, "boot", false, "also boot a throwaway guest, and try each capability")
	root.AddCommand(cmd)
}
